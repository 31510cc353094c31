"""Recognise a file system and its disk wherever they are mounted, without root.

Device numbers change from mount to mount.
"""

import fcntl
import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from axdup.fs.mounts import Mount, mount_of, mount_points, nearest_existing
from axdup.fs.system import held_open

# These derive the id that statfs gives from their UUID. Others give their device number, or 0.
_LASTING_FSID = ("ext2", "ext3", "ext4", "btrfs", "bcachefs", "zfs", "tmpfs")
_LASTING_INODES = (*_LASTING_FSID, "xfs", "f2fs", "ntfs3", "nfs", "nfs4")
_FS_IOC_GETFSUUID = 0x80111500
_MOST_RELAYS = 8

_SERIALS = ("wwid", "device/wwid", "serial", "device/serial", "dm/uuid", "md/uuid")
_PARTITION = " part "
_AS_CAMERAS_FORMAT = ("vfat", "msdos", "exfat", "fuseblk")  # the last is exFAT through FUSE


def volume_of(path: str) -> str:
    """A name for the file system. Where that cannot be told, the mount point is part of it."""
    path = nearest_existing(path)
    mount = mount_of(path)
    if mount.type in _LASTING_FSID:
        return f"fsid:{os.statvfs(path).f_fsid}"
    if not mount.relays and (found := _uuid_of(mount)):
        return f"uuid:{found.lower()}"
    address = mount.address_of(mount.point)
    if mount.relays and address and address[1] != "/":
        host, folder = address
        if not host and os.path.isdir(folder) and not mount_of(folder).relays:
            return f"{mount.type}:{mount.source} on {volume_of(folder)}"  # disks may take turns
        return f"{mount.type}:{mount.source}"
    return f"{mount.type}:{mount.source} at {mount.point}"


class Place(NamedTuple):
    volume: str
    inner_path: str  # from the top of the volume
    has_lasting_inodes: bool


class Volumes:
    """It remembers its answers, so make one for each piece of work."""

    def __init__(self) -> None:
        self._by_folder: dict[str, str] = {}
        self._by_device: dict[int, str] = {}
        self._mounts: dict[str, Mount] = {}
        self._mount_points = mount_points()

    def locate(self, folder: str, device: int) -> Place:
        """It costs least to ask for a folder after its parent."""
        parent = folder
        while parent not in self._mounts and parent not in self._mount_points and parent != "/":
            parent = os.path.dirname(parent)
        mount = self._mounts.get(parent) or mount_of(parent)
        self._mounts[folder] = self._mounts[parent] = mount
        volume = self._volume(folder, device)
        return Place(volume, mount.inner_path(folder), mount.type in _LASTING_INODES)

    def _volume(self, folder: str, device: int) -> str:
        if device not in self._by_device:
            self._by_device[device] = volume_of(folder)
        return self._by_device[device]

    def holding(self, path: str) -> str:
        """The volume of the path's folder, or that on which the folder would be made."""
        folder = os.path.dirname(path)
        if folder not in self._by_folder:
            existing = nearest_existing(folder)
            self._by_folder[folder] = self._volume(existing, os.stat(existing).st_dev)
        return self._by_folder[folder]


def disk_of(path: str) -> str:
    """Equal for two paths on one disk, also in two partitions or through a second mount.

    Not for storing.
    """
    path, mount = behind_relays(path)
    if mount.relays:
        return mount.source if mount.address_of(path) else mount.device
    device = block_device(mount)
    disks = _disks_under(device) if device else set()
    return disks.pop() if len(disks) == 1 else mount.device


def block_device(mount: Mount) -> Path | None:
    """The kernel's folder about the device that is mounted, if it is one."""
    places = [Path("/sys/dev/block", mount.device)] if mount.device else []
    if mount.source.startswith("/dev/"):  # btrfs and FUSE make up their numbers
        places.append(Path("/sys/class/block", _device_name(mount)))
    return next((place.resolve() for place in places if place.exists()), None)


def _disks_under(device: Path) -> set[str]:
    """An encrypted or a logical volume lies on other devices."""
    device = device.resolve()
    if (device / "partition").exists():
        device = device.parent
    below = [disk for part in device.glob("slaves/*") for disk in _disks_under(part)]
    return set(below) or {device.name}


def behind_relays(path: str) -> tuple[str, Mount]:
    """The folder of this machine that a second mount shows at this path; or else the path."""
    path = nearest_existing(path)
    mount = mount_of(path)
    for _ in range(_MOST_RELAYS):
        address = mount.address_of(path) if mount.relays else None
        if not address or not _look_like_one_disk(path, address[1]):
            break
        behind = mount_of(address[1])
        if behind == mount:
            break
        path, mount = address[1], behind
    return path, mount


def could_be(mount: Mount, volume: str) -> bool:
    """Whether `volume_of` might give this name there. The mount is not touched, as it may hang."""
    if mount.type in _LASTING_FSID:
        return volume.startswith("fsid:")
    if volume.startswith(f"{mount.type}:{mount.source}"):
        return True
    return not mount.relays and mount.source.startswith("/dev/") and not volume.startswith("fsid:")


def _look_like_one_disk(path: str, other: str) -> bool:
    with suppress(OSError):
        return shutil.disk_usage(path).total == shutil.disk_usage(other).total
    return False


def _uuid_of(mount: Mount) -> str | None:
    return _uuid_from_udev(mount) or _uuid_from_kernel(mount) or _uuid_from_device(mount)


def _uuid_from_udev(mount: Mount) -> str | None:
    device = os.path.realpath(mount.source)
    links = Path("/dev/disk/by-uuid").glob("*")
    return next((link.name for link in links if os.path.realpath(link) == device), None)


def _uuid_from_kernel(mount: Mount) -> str | None:
    with suppress(OSError):
        with held_open(mount.point, os.O_RDONLY | os.O_DIRECTORY) as descriptor:
            reply = fcntl.ioctl(descriptor, _FS_IOC_GETFSUUID, bytes(17))
        if reply[0] == 16:
            return str(uuid.UUID(bytes=reply[1:]))
    return None


def _uuid_from_device(mount: Mount) -> str | None:
    """For machines without udev, such as containers. It needs the right to read the device."""
    blkid = shutil.which("blkid", path="/usr/sbin:/sbin:/usr/bin")
    if not blkid or not mount.source.startswith("/dev/") or not os.access(mount.source, os.R_OK):
        return None
    import subprocess  # only here, which few machines reach

    command = [blkid, "--probe", "--match-tag", "UUID", "--output", "value", mount.source]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()


class Identity(NamedTuple):
    mount: Mount
    volume: str
    inner_path: str
    has_lasting_inodes: bool
    hardware: str

    @property
    def is_recognised(self) -> bool:
        """Whether the volume's name is its own, and not that of whatever is mounted here."""
        return self.mount.point == "/" or not self.volume.endswith(f" at {self.mount.point}")


def identify(folder: str) -> Identity:
    mount = mount_of(folder)
    place = Volumes().locate(folder, os.stat(folder).st_dev)
    if mount.is_in_a_home and not mount.source.endswith(":"):
        # `volume_of` adds the mount point, and must go on doing so since journals hold its names.
        place = place._replace(volume=f"{mount.type}:{mount.source}")
    return Identity(mount, *place, hardware_of(mount))


def hardware_of(mount: Mount) -> str:
    """The device's serial number or a loop's image, which a clone does not share. May be empty."""
    device = block_device(mount)
    if not device or len(_btrfs_devices(mount)) > 1:
        return ""
    partition = _read(device / "partition")
    disk = device.parent if partition else device
    places = [disk / name for name in ("loop/backing_file", *_SERIALS)]
    # A USB disk often has a serial number only as a USB device.
    places += [folder / "serial" for folder in disk.parents if (folder / "idVendor").exists()][:1]
    serial = next(filter(None, map(_read, places)), "")
    return f"{serial}{_PARTITION}{partition}" if serial and partition else serial


def is_card_like(mount: Mount) -> bool:
    """Whether it is a removable disk, or formatted as cameras do it."""
    if mount.type in _AS_CAMERAS_FORMAT:
        return True
    device = (Path("/sys/class/block") / _device_name(mount)).resolve()
    disk = device.parent if _read(device / "partition") else device
    return _read(disk / "removable") == "1" or _read(disk / "device/type") == "SD"


def lasting_disk_of(folder: str) -> str:
    """Equal for folders that would be lost together, as far as their mounts tell."""
    folder, mount = behind_relays(folder)
    if mount.relays:
        if mount.server:
            return f"server:{mount.server.lower()}"
        return f"{mount.type}:{mount.source}"
    serial, is_partition, _ = hardware_of(mount).rpartition(_PARTITION)
    if is_partition:
        return f"disk:{serial}"
    if devices := _btrfs_devices(mount):  # each subvolume is a volume of its own
        return f"uuid:{devices[0].parents[1].name}"
    if mount.type == "zfs":
        return f"pool:{mount.source.partition('/')[0]}"
    if identify(folder).is_recognised:
        return volume_of(folder)
    return f"{mount.type}:{hardware_of(mount) or mount.source}"


def _btrfs_devices(mount: Mount) -> list[Path]:
    if mount.type == "btrfs":
        for devices in Path("/sys/fs/btrfs").glob("*/devices"):
            if (devices / _device_name(mount)).exists():
                return list(devices.iterdir())
    return []


def _device_name(mount: Mount) -> str:
    return os.path.basename(os.path.realpath(mount.source))


def _read(path: Path) -> str:
    with suppress(OSError):
        return path.read_bytes().decode(errors="backslashreplace").strip()
    return ""
