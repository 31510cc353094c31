"""The lines of a journal. Each names its kind, and for an operation that is its action."""

import os
from typing import Literal, TypeAlias, TypedDict

from msgspec import Struct

from axdup.model.source_files import InPack


class Header(Struct, frozen=True):
    time: str
    action: str


class _Line(Struct, frozen=True, kw_only=True, tag_field="kind"):
    pass


class Intent(_Line, frozen=True, kw_only=True):
    """An operation that is about to be done. Each kind adds all that is needed to undo it."""

    path: str
    size: int
    temporary: str  # the name beside the path under which a link or a copy is made
    stored: str | None = None  # the place in quarantine of what lay at the path
    # Version 1 has no volumes.
    volume: str | None = None
    stored_volume: str | None = None

    @property
    def action(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def aside(self) -> str:
        """The name that the file has while its keeper is proved to be another file."""
        return self.temporary.removesuffix(".tmp") + ".aside"


class FileIntent(Intent, frozen=True, kw_only=True):
    """Describes the file at the path so fully that a copy of its bytes can take its place."""

    digest: str
    mode: int
    uid: int
    gid: int
    atime_ns: int
    mtime_ns: int
    xattrs: dict[str, str]  # values in base64


class _Metadata(TypedDict):
    mode: int
    uid: int
    gid: int
    atime_ns: int
    mtime_ns: int


def metadata_of(status: os.stat_result) -> _Metadata:
    """The fields of a `FileIntent` that a status gives."""
    return _Metadata(
        mode=status.st_mode,
        uid=status.st_uid,
        gid=status.st_gid,
        atime_ns=status.st_atime_ns,
        mtime_ns=status.st_mtime_ns,
    )


class RemovalIntent(FileIntent, frozen=True, kw_only=True):
    """A copy gives up its bytes, since its keeper has them."""

    inode: str  # with the device; equal for hard links to one file
    keeper: str
    keeper_inode: int
    keeper_digest: str | None = None  # if the keeper is another version
    keeper_sidecars: tuple[str, ...] = ()  # their digests, for a version: they may have its tags
    by_rule: bool = False  # whether the rule dropped it for that version, and not a person
    keeper_volume: str | None = None
    folder_modes: tuple[int, ...] = ()  # of its folder, and of each above that


class QuarantineIntent(RemovalIntent, frozen=True, tag="quarantine"):
    pass


class TrashIntent(RemovalIntent, frozen=True, tag="trash"):
    pass


class DeleteIntent(RemovalIntent, frozen=True, tag="delete"):
    pass


class HardlinkIntent(RemovalIntent, frozen=True, tag="hardlink"):
    pass


class SymlinkIntent(RemovalIntent, frozen=True, kw_only=True, tag="symlink"):
    target: str | None = None  # the keeper's old path, if its disk is mounted elsewhere by now


class ReflinkIntent(RemovalIntent, frozen=True, tag="reflink"):
    pass


class Before(Struct, frozen=True):
    """What a file was until it was added to. It keeps its owner, mode and attributes."""

    content: str  # in base64
    digest: str
    atime_ns: int
    mtime_ns: int


class AdditionIntent(FileIntent, frozen=True, kw_only=True):
    """A file is written at the path."""

    sources: dict[str, str]  # with their digests, or "" for any. An undo needs them all there
    before: Before | None = None
    xmp: str = ""  # what was carried to a sidecar, in base64


class CopyIntent(AdditionIntent, frozen=True, kw_only=True, tag="copy"):
    source: str


class SidecarIntent(AdditionIntent, frozen=True, tag="write"):
    pass


class ArrivalIntent(Intent, frozen=True, kw_only=True):
    """A file comes to a path whose folders may have to be made."""

    new_folder: str | None = None  # the topmost of those


class ImportIntent(ArrivalIntent, frozen=True, kw_only=True, tag="import"):
    """A file is brought into an archive. It has no name there until it is `Verified`."""

    source: str  # for a member of a pack, the pack's path and then its own name
    packed: InPack | None = None
    composed: bool = False  # whether it is a new sidecar about the source, and no copy of it
    named_by: tuple[str, ...] = ()  # all the files and packs whose names such a sidecar has
    family: int  # the same for those that arrive together
    digest: str | None = None  # from its `Verified` line


class MirrorCopyIntent(ArrivalIntent, frozen=True, kw_only=True, tag="mirror copy"):
    """An archive's file is copied to its backup. With `stored`, it replaces a file there."""

    source: str
    digest: str | None = None  # from its `Verified` line
    old_digest: str | None = None  # that the replaced file should have


class MirrorRenameIntent(ArrivalIntent, frozen=True, kw_only=True, tag="mirror rename"):
    """A backup's file follows the archive's to a new path."""

    origin: str  # its old path, or the place in quarantine where it waited for the new one
    digest: str
    mtime_ns: int
    folder_modes: tuple[int, ...]  # of the origin's folder, and of each above that


class MirrorQuarantineIntent(Intent, frozen=True, kw_only=True, tag="mirror quarantine"):
    """A backup's file goes to quarantine, since the archive no longer has it at that path."""

    digest: str | None  # that it should have; it is not read
    folder_modes: tuple[int, ...]


MirrorIntent: TypeAlias = MirrorCopyIntent | MirrorRenameIntent | MirrorQuarantineIntent


class Verified(_Line, frozen=True, tag="verified"):
    """The copy of an import or a backup was read back, and is about to be named."""

    temporary: str
    digest: str


class LitterIntent(FileIntent, frozen=True, kw_only=True, tag="litter"):
    """What needs no copy goes with its retired folder. Its digest may be unknown."""

    target: str | None = None  # of a symlink


class FolderIntent(FileIntent, frozen=True, tag="folder"):
    """What a folder was like before its files were retired. It has no digest."""


class RmdirIntent(Intent, frozen=True, tag="rmdir"):
    """A retired folder is removed, now that it is empty."""


class RepairIntent(FileIntent, frozen=True, kw_only=True, tag="repair"):
    """A damaged file gets the bytes with this digest, and its own go to quarantine."""

    sources: list[str]  # the good copies, in the order in which they are tried
    wrong_digest: str | None  # None if the damaged bytes could not be read


class Repeat(_Line, frozen=True, tag="repeat"):
    """An import met a file and did not copy it. Its path may be all that tells of an album."""

    source: str
    at: str  # where the archive has it, or is to get it from another source


class Disk(_Line, frozen=True, tag="disk"):
    """Where a disk was mounted, so that its files are found when it is mounted elsewhere."""

    volume: str
    point: str
    root: str  # its folder that was mounted there
    sample: str  # a file on it, since the subvolumes of a btrfs share a mount point


class Links(_Line, frozen=True, tag="links"):
    """The names of a file that has several."""

    links: list[str]


class Left(_Line, frozen=True, tag="left"):
    """An intent that was not carried out."""

    left: str  # its temporary name; in version 1, its path


class BroughtBack(_Line, frozen=True, tag="brought back"):
    """An intent that was undone on its own, and that no later undo is to look at."""

    temporary: str


class Recovered(_Line, frozen=True, tag="recovered"):
    """What an interrupted backup left has been cleared up."""


class Undoing(_Line, frozen=True, tag="undoing"):
    """The undo of an import begins, or is over and the archive's record knows what it removed."""

    is_over: bool


EventName: TypeAlias = Literal["finished", "undone", "partly undone", "purged"]


class Event(_Line, frozen=True, tag="event", omit_defaults=True):
    event: EventName
    lost: list[str] | None = None  # the paths that an undo found no bytes for


Line: TypeAlias = (
    QuarantineIntent
    | TrashIntent
    | DeleteIntent
    | HardlinkIntent
    | SymlinkIntent
    | ReflinkIntent
    | CopyIntent
    | SidecarIntent
    | ImportIntent
    | MirrorIntent
    | Verified
    | LitterIntent
    | FolderIntent
    | RmdirIntent
    | RepairIntent
    | Repeat
    | Disk
    | Links
    | Left
    | BroughtBack
    | Recovered
    | Undoing
    | Event
)
