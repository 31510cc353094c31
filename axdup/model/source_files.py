"""The files of a source, which is a folder, a zip file or a tar file."""

import os
from typing import NamedTuple

SOUND_COPY = "sound-copy"  # the kind of version that stands in for a damaged file


class InPack(NamedTuple):
    """Where a member of a zip or tar file lies."""

    pack: str  # the path of that file
    member: str  # its name there, as it is stored
    number: int  # its place among the members, since a name may repeat


class InLibrary(NamedTuple):
    """What a photo library says of a file's place."""

    catalogue: str
    albums: tuple[str, ...] = ()
    home: str = ""  # the folder that it counts as lying in, if its own is the program's affair
    item: str = ""  # stands for the folder that it shares with its companions, if they lie apart


class SourceFile(NamedTuple):
    """A file on disk, or a member of a pack."""

    path: str  # for a member, its pack's path and then its own name. That cannot be opened
    folder: str  # relative to its source, "" at the top. It never leads upwards
    size: int
    mtime_ns: int
    digest: str | None = None  # None if its size or sample showed it to be new, so it is unread
    packed: InPack | None = None
    album: str = ""  # a Takeout's title for its own folder, in place of that folder's name
    better_name: str = ""  # a library's for it, or one that tells whose a Takeout's JSON is
    namesake: int = 0  # parts the files of one name that are of different shots
    library: InLibrary | None = None

    @property
    def name(self) -> str:
        return self.better_name or os.path.basename(self.path)

    @property
    def home(self) -> str:
        """The whole path of `folder`."""
        return (self.library and self.library.home) or os.path.dirname(self.path)
