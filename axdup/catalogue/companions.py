"""What goes with a file besides its bytes, as the disk has it now."""

from axdup.fs import batches, xattrs
from axdup.model.attributes import as_tags, is_tag
from axdup.model.families import Names

_NO_TAGS = frozenset[str]()


def names_in(folder: str) -> Names:
    entries = batches.list_folder(folder)
    return Names((*entries.files, *entries.symlinks), tuple(entries.folders))


def attributes_of(file: str | int) -> frozenset[str]:
    """The tags in the extended attributes of a path or a descriptor."""
    attributes = xattrs.read_some(file, is_tag)
    return as_tags(attributes) if attributes else _NO_TAGS
