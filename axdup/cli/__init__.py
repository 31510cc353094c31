"""The `axdup` command. One module for each subcommand, which only parses and prints."""

COMMANDS = (
    "scan",
    "review",
    "clean",
    "undo",
    "purge",
    "missing",
    "folders",
    "history",
    "diff",
    "board",
    "prune",
    "lines",
)


def main() -> None:
    # All imports are in here, since they take long enough to meet a Ctrl-C.
    try:
        from axdup.cli import interrupts, streams

        interrupts.exit_at_once()
        streams.reopen_closed()

        from axdup.cli.group import run

        run()
    except KeyboardInterrupt:
        from axdup.cli import interrupts

        interrupts.exit_interrupted()
