"""Zip and tar files, whole and broken, and a Google Takeout's JSON."""

import io
import json
import os
import struct
import tarfile
import zipfile

KINDS = {"zip": "", "tar": "", "tgz": "gz", "tar.bz2": "bz2", "tar.xz": "xz"}
SECONDS = 1_600_000_000


class _RawName(zipfile.ZipInfo):
    """Stored as its bytes with no flag, as Info-ZIP does it."""

    def _encodeFilenameFlags(self):
        return os.fsencode(self.filename), self.flag_bits


def zip_info(name, method=zipfile.ZIP_DEFLATED, **fields):
    is_raw = any("\udc80" <= letter <= "\udcff" for letter in name)
    info = (_RawName if is_raw else zipfile.ZipInfo)(name, (2020, 1, 2, 3, 4, 6))
    info.compress_type, info.extra = method, struct.pack("<HHBi", 0x5455, 5, 1, SECONDS)
    for field, value in fields.items():
        setattr(info, field, value)
    return info


def tar_info(name, **fields):
    info = tarfile.TarInfo(name)
    for field, value in {"mtime": SECONDS, **fields}.items():
        setattr(info, field, value)
    return info


def packed(kind, members):
    """The bytes of a pack of {name or info: bytes}."""
    buffer = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(buffer, "w") as pack:
            for name, data in members.items():
                pack.writestr(zip_info(name) if isinstance(name, str) else name, data)
    else:
        with tarfile.open(fileobj=buffer, mode=f"w:{KINDS[kind]}") as pack:
            for name, data in members.items():
                info = tar_info(name) if isinstance(name, str) else name
                info.size = len(data)
                pack.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


def declaring(data, name, **values):
    """A zip whose list of members says something else of one."""
    fields = {"flags": (8, "<H"), "crc": (16, "<I"), "size": (24, "<I"), "comment": (32, "<H")}
    changed, header = bytearray(data), data.rindex(name.encode()) - 46
    for field, value in values.items():
        offset, form = fields[field]
        struct.pack_into(form, changed, header + offset, value)
    return bytes(changed)


def flipped(data, offset):
    changed = bytearray(data)
    changed[offset] ^= 0x10
    return bytes(changed)


def takeout_json(seconds, **fields):
    return json.dumps({"photoTakenTime": {"timestamp": str(seconds)}, **fields}).encode()
