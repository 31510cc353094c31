"""What the files of an import say: the tags inside them, their XMP sidecars and their JSON."""

import io
from typing import IO

from axdup.change.file_writes import LARGEST_SIDECAR
from axdup.change.joined_sidecars import read_xmp
from axdup.comparing.merged_sidecars import PackedSidecars
from axdup.display import quote
from axdup.fs.opened import Opened
from axdup.importing.read_sources import Sources
from axdup.media.metadata.new_sidecar import (
    as_text,
)
from axdup.media.metadata.read_tags import sidecar_tags
from axdup.media.metadata.write_xmp import CannotMerge
from axdup.media.own_tags import own_tags, size_of
from axdup.model.assets import Tags
from axdup.model.companions import is_json, is_sidecar
from axdup.model.filetypes import is_picture
from axdup.model.source_files import SourceFile


class TagReader:
    """A pack is read only once, so `look` keeps what each of its members says."""

    def __init__(self) -> None:
        self.packed_sidecars = PackedSidecars()
        self._of_members: dict[str, Tags] = {}

    def look(self, path: str, file: IO[bytes]) -> None:
        self.packed_sidecars.look(path, file)
        self._of_members[path] = _read_tags(path, file)

    def tags(self, path: str) -> Tags:
        """Those inside a photo or video, or in a Takeout's JSON."""
        if path in self._of_members:
            return self._of_members[path]
        with Opened(path, quote(path)) as opened, open(opened.descriptor, "rb", closefd=False) as f:
            return _read_tags(path, f)

    def xmp(self, file: SourceFile) -> bytes:
        if not file.packed:
            return read_xmp(file.path)
        if file.path not in self.packed_sidecars:
            raise CannotMerge("a sidecar is too large")
        return self.packed_sidecars[file.path]

    def size(self, file: SourceFile) -> tuple[int, int] | None:
        if not is_picture(file.name):
            return None
        if not file.packed:
            with open(file.path, "rb") as opened:
                return size_of(opened, file.name)
        with Sources() as sources:
            return size_of(io.BytesIO(b"".join(sources.member_chunks(file.packed))), file.name)


def _read_tags(path: str, file: IO[bytes]) -> Tags:
    if not is_sidecar(path):
        return own_tags(file, path)
    if is_json(path):
        file.seek(0)
        return as_text(sidecar_tags(file.read(LARGEST_SIDECAR), path))
    return Tags()
