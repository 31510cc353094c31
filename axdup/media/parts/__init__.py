"""Take a picture apart, so that every piece of it is accounted for."""
