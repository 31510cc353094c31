"""The mount table: what kind of file system a path is on, and where that comes from."""

import functools
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from axdup.fs.system import held_open

_RELAYING = re.compile(r"fuse(\..*)?|nfs4?|cifs|smb3|9p|virtiofs|overlay|ecryptfs|vboxsf|ceph|afs")
_SERVED = re.compile(r"(?:[^/]*@)?(?P<host>[^/]*):(?P<path>/.*)|//(?P<server>[^/]+)(?P<share>/.*)")
_IN_A_HOME = re.compile(r"(?:[^/]*@)?(?P<host>\[[^/]*\]|[^/:]+):(?:[^/].*)?")

_USUAL = re.compile(r"/mnt(/[^/]+)?|(/run)?/media(/[^/]+){0,2}")


@dataclass(frozen=True)
class Mount:
    point: str
    root: str  # the folder of the file system that is mounted here
    device: str  # major:minor, which is the same for all subvolumes of a btrfs
    type: str
    source: str

    @property
    def relays(self) -> bool:
        """Whether it shows files that lie elsewhere, so that one file may have two faces."""
        return bool(_RELAYING.fullmatch(self.type))

    @property
    def largest_file(self) -> int | None:
        """In bytes, where a video may be larger."""
        return 2**32 - 1 if self.type in ("vfat", "msdos") else None

    @property
    def is_in_a_home(self) -> bool:
        """Whether its source is like nas:photos, which does not tell the path on the server."""
        return self.type in ("fuse.sshfs", "fuse.rclone") and bool(self._host_of_home())

    @property
    def server(self) -> str:
        """The host that its source names, if any."""
        if self.is_in_a_home:
            return self._host_of_home()
        address = self.address_of(self.point)
        return address[0] if address else ""

    def _host_of_home(self) -> str:
        found = _IN_A_HOME.fullmatch(self.source)
        return found["host"] if found else ""

    def inner_path(self, path: str) -> str:
        """A path under the mount point, as seen from the top of the file system."""
        below = path[len(self.point) :].lstrip("/")
        return os.path.join(self.root, below) if below else self.root

    def address_of(self, path: str) -> tuple[str, str] | None:
        """The host and the path there, if the source names them. This machine's host is ""."""
        if served := _SERVED.fullmatch(self.source):
            host, top = served["host"] or served["server"], served["path"] or served["share"]
        elif self.source.startswith("/") and not self.source.startswith("/dev/"):
            host, top = "", self.source
        else:
            return None
        return host or "", os.path.normpath(top.rstrip("/") + self.inner_path(path))


# Without /proc nothing is known, and so nothing is taken on trust.
_UNKNOWN = Mount("/", "/", "", "fuse", "")


def mount_of(path: str) -> Mount:
    """For a path that does not exist, the mount that it would be made on."""
    with held_open(nearest_existing(path), os.O_PATH) as descriptor, suppress(FileNotFoundError):
        with open(f"/proc/self/fdinfo/{descriptor}", "rb", buffering=0) as details:
            number = details.readall().partition(b"mnt_id:")[2].split()[0]
        return _table().get(number, _UNKNOWN)
    return _UNKNOWN


def mount_points() -> set[str]:
    return {mount.point for mount in all_mounts()}


def foreign_mounts(top: str) -> list[str]:
    """Where other file systems are mounted inside the folder."""
    device, prefix = mount_of(top).device, os.path.join(top, "")
    inside = (x for x in all_mounts() if x.point != top and x.point.startswith(prefix))
    return sorted({mount.point for mount in inside if mount.device != device})


def all_mounts() -> list[Mount]:
    try:
        return list(_table().values())
    except FileNotFoundError:
        return []


def _table() -> dict[bytes, Mount]:
    with open("/proc/self/mountinfo", "rb", buffering=0) as table:
        return _parse(table.readall())


def nearest_existing(path: str) -> str:
    while path and not os.path.exists(path):
        path = os.path.dirname(path)
    return path or "."


@functools.lru_cache(1)
def _parse(table: bytes) -> dict[bytes, Mount]:
    mounts = {}
    for line in table.removesuffix(b"\n").split(b"\n"):
        ours, _, theirs = line.partition(b" - ")
        number, _, device, root, point = ours.split(b" ")[:5]
        kind, source = theirs.split(b" ")[:2]
        mounts[number] = Mount(*map(_unescape, (point, root, device, kind, source)))
    return mounts


def _unescape(field: bytes) -> str:
    return os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), field))


def bare_mount_point(path: str, fstab: str = "/etc/fstab") -> str | None:
    """The empty folder at or above the path, if it is listed or lies where disks are mounted."""
    folder, mounted = nearest_existing(path), mount_points()
    if folder in mounted or os.listdir(folder):
        return None
    if folder in _listed_in(fstab):
        return folder
    is_on_a_disk = _USUAL.fullmatch(mount_of(folder).point)
    return folder if _USUAL.fullmatch(folder) and not is_on_a_disk else None


def absent_mount_point(path: str) -> str | None:
    """The missing folder above the path, if it is one that a desktop makes for a disk."""
    existing = nearest_existing(path)
    first, _, rest = os.path.relpath(path, existing).partition("/")
    folder = os.path.join(existing, first)
    is_on_a_disk = _USUAL.fullmatch(mount_of(existing).point)
    return folder if rest and _USUAL.fullmatch(folder) and not is_on_a_disk else None


def _listed_in(fstab: str) -> set[str]:
    with suppress(OSError):
        rows = (line.split() for line in os.fsdecode(Path(fstab).read_bytes()).splitlines())
        points = (row[1] for row in rows if len(row) > 1 and not row[0].startswith("#"))
        return {os.path.normpath(point.replace(r"\040", " ")) for point in points}
    return set()
