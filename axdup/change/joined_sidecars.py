"""An XMP sidecar may go without an exact copy, if another sidecar says all that it says."""

from blake3 import blake3

from axdup.change import file_writes
from axdup.display import quote
from axdup.fs.errors import Refused
from axdup.fs.opened import Opened
from axdup.media.metadata.write_xmp import says
from axdup.model.plan import Digests


def read_xmp(path: str) -> bytes:
    """From the disk, past the cache."""
    with Opened(path, f"The sidecar {quote(path)}") as file:
        return file_writes.read_sidecar(file)


def digests_if_said(sidecar: str, keeper: str) -> Digests:
    """Those that the two must still have when the sidecar goes. Raises Refused if it must stay."""
    ours, theirs = read_xmp(sidecar), read_xmp(keeper)
    if not says(theirs, ours):
        raise Refused(f"It says something that {quote(keeper)} does not")
    return Digests(blake3(ours).hexdigest(), blake3(theirs).hexdigest())
