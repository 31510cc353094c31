"""What we know of files and contents, kept from one scan to the next."""
