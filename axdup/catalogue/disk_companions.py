"""What goes with a file besides its bytes, as the disk has it now."""

import os

from axdup.catalogue import apple_double
from axdup.fs import batches, xattrs
from axdup.model.attributes import as_tags, is_tag
from axdup.model.families import Names

_NO_TAGS = frozenset[str]()


def names_in(folder: str) -> Names:
    entries = batches.list_folder(folder)
    return Names((*entries.files, *entries.symlinks), tuple(entries.folders))


def attributes_of(path: str) -> frozenset[str]:
    """The tags in its extended attributes, wherever those are kept."""
    own, beside = xattrs.read_some(path, is_tag), attributes_beside(path)
    return as_tags(own) | as_tags(beside) if own or beside else _NO_TAGS


def attributes_beside(path: str) -> dict[str, bytes]:
    """The tags that a Mac has left in an AppleDouble file."""
    found: dict[str, bytes] = {}
    for double in apple_double.paths_for(path):
        # Most files have none, and `access` says so without the cost of an exception.
        if os.access(double, os.F_OK) and os.path.isfile(double):
            with open(double, "rb") as file:
                size = min(os.fstat(file.fileno()).st_size, apple_double.LARGEST)
                attributes = apple_double.attributes_in(file.read(size))
            found |= {name: value for name, value in attributes.items() if is_tag(name)}
    return found
