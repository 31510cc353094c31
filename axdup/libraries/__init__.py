"""Photo managers' libraries: find them, read a copy of each, and tell which files they list."""
