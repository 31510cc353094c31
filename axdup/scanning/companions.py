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

_TAKEOUT_CUT = (46, 47)  # it also cuts long names of photos to this length


def _role(name: str) -> int | None:
    _, dot, extension = name.rpartition(".")
    return _ROLES.get(extension.lower()) if dot else None


def is_sidecar(name: str) -> bool:
    return _role(name) == _SIDECAR


def _stem(name: str) -> str:
    return name.rpartition(".")[0].lower() or name


def _owner(sidecar: str, stems: dict[str, str]) -> str | None:
    """The stem of the photo that a sidecar belongs to. `stems` has them by name and by stem."""
    stem = _stem(sidecar)
    bare = _ADDED.sub(r"\1", stem)
    # darktable numbers its versions; an iPhone keeps IMG_1234's original state in IMG_O1234.AAE.
    guesses = stem, bare, re.sub(r"_\d\d\Z", "", bare), re.sub(r"\Aimg_o", "img_", bare)
    if owner := next((stems[guess] for guess in guesses if guess in stems), None):
        return owner
    if len(stem) in _TAKEOUT_CUT and sidecar.endswith(".json"):
        return next((owner for name, owner in stems.items() if name.startswith(stem)), None)
    return None


def families(names: Collection[str]) -> dict[str, tuple[str, ...]]:
    """For each name that has companions: its whole family, in name order."""
    roles = {_role(f".{extension}") for extension in {name.rpartition(".")[2] for name in names}}
    if len(roles) < 2 or (len(roles - {None}) < 2 and _SIDECAR not in roles):
        return {}
    names = sorted(names)
    sidecars = [name for name in names if is_sidecar(name)]
    described = {_stem(name) for name in sidecars if not name.lower().endswith(".json")}
    by_stem: dict[str, list[str]] = defaultdict(list)
    stems = {}
    for name in names:
        # A type that we do not know is a photo if a sidecar has its whole name.
        known = _role(name) is not None or name.lower() in described
        if known and not is_sidecar(name):
            stems[name.lower()] = stems[_stem(name)] = _stem(name)
            by_stem[_stem(name)].append(name)
    for name in sidecars:
        if owner := _owner(name, stems):
            by_stem[owner].append(name)
    return {
        name: family
        for family in (tuple(sorted(members)) for members in by_stem.values())
        if len(set(map(_role, family))) > 1
        for name in family
    }
