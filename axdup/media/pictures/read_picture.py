"""In the decoder's child: read a picture once, for its digest and for what is asked about it."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress

from blake3 import blake3

from axdup.fs.errors import CHANGED, Refused, reason
from axdup.fs.opened import Opened
from axdup.fs.statuses import packed
from axdup.media.containers.jpeg_segments import with_end_marker
from axdup.media.metadata.read_tags import all_in_sidecar
from axdup.media.parts.picture_assets import assets_of
from axdup.media.pictures.condition import jpeg_damage
from axdup.media.pictures.decode import open_if_jpeg
from axdup.media.pictures.fingerprint import fingerprint, sketch
from axdup.media.pictures.picture_calls import NOT_LOADED, Loaded
from axdup.media.worker import File
from axdup.model.assets import Tags
from axdup.model.pictures import Seen, UndecodableError

_MAX_BYTES = 2**31
_MAX_SIDECAR_BYTES = 32 * 2**20

_held: dict[str, bytes] = {}  # the files that were loaded last, by their digests


def load_all(paths: Sequence[bytes]) -> list[Loaded]:
    _held.clear()
    found = [NOT_LOADED] * len(paths)
    for number, path in enumerate(paths):
        with suppress(Refused, UndecodableError, MemoryError):
            found[number] = _load(path)
    return found


def glance_at_all(files: Sequence[File]) -> dict[str, Seen]:
    """By digest. One that fails is left out, for a call of its own to say why."""
    found = {}
    for path, digest in files:
        with suppress(Exception):
            found[digest] = glance(_take(path, digest), path, thorough=False)
    _held.clear()
    return found


def _load(path: bytes | str) -> Loaded:
    try:
        with Opened(os.fsdecode(path)) as opened:
            if (size := opened.status.st_size) > _MAX_BYTES:
                raise UndecodableError("Over the limit of 2 GiB for a picture")
            with open(opened.descriptor, "rb", closefd=False) as file:
                data = file.read(size)
                status = os.fstat(opened.descriptor)
    except OSError as error:
        raise Refused(reason(error)) from None
    if len(data) != status.st_size:
        raise Refused(CHANGED)
    digest = blake3(data).digest()
    _held[digest.hex()] = with_end_marker(data)
    return Loaded(digest, packed(status))


def _take(path: str, digest: str) -> bytes:
    if digest not in _held and _load(path).digest.hex() != digest:
        _held.clear()
        raise Refused(CHANGED)
    return _held.pop(digest)


def call_with_files(
    function: Callable[..., object], files: Sequence[File], arguments: Sequence[object]
) -> object:
    pictures = [(_take(path, digest), path) for path, digest in files]
    try:
        return function(*(part for picture in pictures for part in picture), *arguments)
    except (UndecodableError, MemoryError):
        raise
    except Exception:
        for data, _ in pictures[:1]:
            if data.startswith(b"\xff\xd8") and (found := jpeg_damage(data)):
                raise UndecodableError(f"Cannot be decoded: it is damaged ({found})") from None
        raise


def glance(data: bytes, name: str, thorough: bool) -> Seen:
    """A thorough one decodes the picture itself, whatever thumbnail it has."""
    opened = open_if_jpeg(data)
    quick = None if thorough else sketch(data, opened)
    found = quick or fingerprint(data, name, opened)
    return Seen(found, assets_of(data, name, examine=False, opened=opened))


def sidecar(path: bytes) -> Tags:
    name = os.fsdecode(path)
    with Opened(os.path.realpath(name)) as opened:
        if (size := opened.status.st_size) > _MAX_SIDECAR_BYTES:
            raise UndecodableError("Over the limit of 32 MiB for a sidecar")
        with open(opened.descriptor, "rb", closefd=False) as file:
            return all_in_sidecar(file.read(size), name)
