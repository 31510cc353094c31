"""The `axdup` command. One module for each subcommand, which only parses and prints."""

COMMANDS = (
    "scan",
    "review",
    "clean",
    "retire",
    "undo",
    "purge",
    "import",
    "missing",
    "drives",
    "copies",
    "verify",
    "folders",
    "history",
    "diff",
    "prune",
    "lines",
)


def main() -> None:
    """Runs `python -m axdup`, for the scripts that were installed with this entry point."""
    import runpy

    runpy.run_module("axdup", run_name="__main__")
