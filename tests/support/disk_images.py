"""Decay, beneath a file system."""

import mmap


def overwrite(image, old, new):
    """Write `new` where `old` first occurs in a disk's image."""
    with image.open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        start = mapped.find(old)
        assert start >= 0
        mapped[start : start + len(new)] = new
