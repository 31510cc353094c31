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
    "backup",
    "status",
    "drives",
    "copies",
    "verify",
    "folders",
    "history",
    "diff",
    "prune",
    "lines",
)
