"""Plan, journal and act: all that changes a user's files."""
