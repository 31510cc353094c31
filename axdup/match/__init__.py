"""Find the copies and the versions of each content."""
