"""The history of changes: list them, undo them, and purge their quarantines."""
