"""The files of a source, which is a folder, a zip file or a tar file."""

import os
from typing import NamedTuple

SOUND_COPY = "sound-copy"  # the kind of version that stands in for a damaged file


class InPack(NamedTuple):
    """Where a member of a zip or tar file lies."""

    pack: str  # the path of that file
    member: str  # its name there, as it is stored
    number: int  # its place among the members, since a name may repeat


class SourceFile(NamedTuple):
    """A file on disk, or a member of a pack."""

    path: str  # for a member, its pack's path and then its own name. That cannot be opened
    folder: str  # relative to its source, "" at the top. It never leads upwards
    size: int
    mtime_ns: int
    digest: str | None = None  # None if its size or sample showed it to be new, so it is unread
    packed: InPack | None = None
    album: str = ""  # a Takeout's title for its own folder, in place of that folder's name
    better_name: str = ""  # for a Takeout's JSON, if its own does not tell whose it is
    namesake: int = 0  # parts the files of one name that are of different shots

    @property
    def name(self) -> str:
        return self.better_name or os.path.basename(self.path)
