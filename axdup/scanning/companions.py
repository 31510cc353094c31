"""Companions: files in one folder that make up one photo, such as a RAW, its JPEG and its XMP."""

import re
from collections import defaultdict
from collections.abc import Collection

from axdup.scanning.settings import PHOTOS, RAW, VIDEOS

SIDECARS = "xmp aae json pp3 dop on1 thm"

_ROLES = {
    extension: role
    for role, extensions in enumerate((PHOTOS, RAW, VIDEOS, SIDECARS))
    for extension in extensions.split()
}
_SIDECAR = _ROLES["xmp"]
# What a sidecar may add to its photo's name. Google Takeout cuts ".supplemental-metadata" short
# to fit a length limit, and names the sidecar of "x(1).jpg" as "x.jpg(1).json".
_ADDED = re.compile(rf"\.(?:{'|'.join(_ROLES)})(?:\.s[a-z-]*|\.)?(\(\d+\))?\Z")


def _role(name: str) -> int | None:
    _, dot, extension = name.rpartition(".")
    return _ROLES.get(extension.lower()) if dot else None


def is_sidecar(name: str) -> bool:
    return _role(name) == _SIDECAR


def _stem(name: str) -> str:
    stem = name.rpartition(".")[0].lower()
    if not is_sidecar(name):
        return stem
    # An iPhone keeps the unedited state of IMG_1234 in IMG_O1234.AAE.
    return re.sub(r"\Aimg_o(?=\d)", "img_", _ADDED.sub(r"\1", stem))


def families(names: Collection[str]) -> dict[str, tuple[str, ...]]:
    """For each name that has companions: its whole family, in name order."""
    extensions = {name.rpartition(".")[2] for name in names}
    if len({_ROLES.get(extension.lower()) for extension in extensions} - {None}) < 2:
        return {}
    by_stem = defaultdict(list)
    for name in sorted(names):
        if _role(name) is not None:
            by_stem[_stem(name)].append(name)
    return {
        name: family
        for family in map(tuple, by_stem.values())
        if len(set(map(_role, family))) > 1
        for name in family
    }
