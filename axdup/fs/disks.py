"""What can be told, without root, of the disk that a folder is on."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from axdup.fs.mounts import Mount, mount_of
from axdup.fs.volumes import Volumes, behind_relays, block_device, volume_of

_SERIALS = ("wwid", "device/wwid", "serial", "device/serial", "dm/uuid", "md/uuid")
_PARTITION = " part "
_AS_CAMERAS_FORMAT = ("vfat", "msdos", "exfat", "fuseblk")  # the last is exFAT through FUSE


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
