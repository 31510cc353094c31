"""The one executor, its operations and its journal: all that changes a user's files."""
