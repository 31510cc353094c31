"""The program: what has to be done before the command line is loaded."""


def main() -> None:
    # All imports are in here, since they take long enough to meet a Ctrl-C.
    try:
        import atexit
        import gc
        import os

        from axdup.cli import interrupts, streams

        # numpy would start a thread for each core, in each process, and they spin while idle.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        gc.set_threshold(100_000)  # we make many objects, and few cycles
        atexit.register(gc.freeze)  # which spares the last search for them
        interrupts.exit_at_once()
        streams.reopen_closed()

        from axdup.cli.group import run

        run()
    except KeyboardInterrupt:
        from axdup.cli import interrupts

        interrupts.exit_interrupted()


if __name__ == "__main__":
    main()
