"""One file for each program, which has its `READER`."""
