"""Stand-ins for what photos hold. A tag is a word in a file's bytes, so no case needs a decoder."""

import re
from collections.abc import Iterable

_TAG = re.compile(rb"tag-\w+")
_VERSION = b", smaller"
_XMP = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
    '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/">'
    "<dc:subject><rdf:Bag>{}</rdf:Bag></dc:subject>"
    "</rdf:Description></rdf:RDF></x:xmpmeta>"
)


def tags_in(content: bytes) -> set[str]:
    return {tag.decode() for tag in _TAG.findall(content)}


def sidecar_with(tags: Iterable[str]) -> bytes:
    return _XMP.format("".join(f"<rdf:li>{tag}</rdf:li>" for tag in tags)).encode()


def is_whole_sidecar(content: bytes) -> bool:
    return content.startswith(b"<x:xmpmeta") and content.rstrip().endswith(b"</x:xmpmeta>")


def version_of(photo: bytes, tag: str) -> bytes:
    return photo + _VERSION + f" {tag}".encode()


def original_of(content: bytes) -> bytes | None:
    """None unless it is a lesser version."""
    original, is_version, _ = content.partition(_VERSION)
    return original if is_version else None
