"""The program: the command line, joined to the page's server. Neither imports the other."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from axdup.model.review import Announce
    from axdup.review.review import Review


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

        run(serve_page=_serve_page)
    except KeyboardInterrupt:
        from axdup.cli import interrupts

        interrupts.exit_interrupted()


def _serve_page(review: Review, port: int, announce: Announce) -> None:
    from axdup.web.server import serve  # here, so that no other command loads it

    serve(review, port, announce)


if __name__ == "__main__":
    main()
