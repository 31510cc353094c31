"""Import: copy into an archive what it lacks."""
