"""When a photo or video was taken, read from its header alone."""
