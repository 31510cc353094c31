"""Find the versions of one picture."""
