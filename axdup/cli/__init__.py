"""The `axdup` command. One module for each subcommand, which only parses and prints."""

# As `axdup --help` lists them.
COMMANDS_BY_JOB = {
    "The whole job, in order": ("import", "scan", "review", "backup", "status"),
    "Make room, or get something back": ("clean", "retire", "undo", "purge"),
    "Compare folders": ("missing", "folders"),
    "Look after your disks": ("drives", "verify", "copies"),
    "Look back": ("history", "diff", "prune"),
    "Text files": ("lines",),
}
COMMANDS = tuple(name for names in COMMANDS_BY_JOB.values() for name in names)
