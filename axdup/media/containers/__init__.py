"""One walker for each family of containers. They read bytes, or an open file where needed."""
