"""Companions: the files that make up one photo, such as a RAW, its JPEG and its XMP.

Pictures and clips belong together if they are of one shot. Any other file is a sidecar of the
picture or clip that it is named after. `Families` finds those in subfolders too.
"""

import os
import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator
from itertools import chain

from axdup.model.filetypes import PHOTOS, RAW, VIDEOS, is_picture, is_video
from axdup.model.filters import is_litter, is_system_file
from axdup.model.paths import name_key
from axdup.model.shots import has_variants, shots_of
from axdup.model.takeout_names import (
    json_fit,
    json_start,
    loose_key,
    may_be_cut,
    names_for_json,
    split_number,
)

# Not scanned by default, but no sidecars either.
_OTHER_MEDIA = "360 afphoto braw crm exr hdr kra mp mpo mv mxf nev osv psb r3d tga xcf"
_OTHER_MEDIA += "".join(f" mp~{copy}" for copy in range(1, 10))  # of a Pixel's edited motion photo
_ROLES = {
    extension: role
    for role, extensions in enumerate((PHOTOS, RAW, VIDEOS, _OTHER_MEDIA))
    for extension in extensions.split()
}
# Only pictures have these, so they show that a file of a type we do not know is one.
_EDITS = frozenset({"aae", "arp", "dop", "on1", "pp3", "thm", "xmp"})

_EXTENSION = re.compile(r"\.([a-z0-9]+)")
_DARKTABLE_VERSION = re.compile(r"_\d{2,3}\Z")


def is_sidecar(name: str) -> bool:
    """Whether a member of a family only describes the others."""
    return _extension(name) not in _ROLES


def has_photos(names: Iterable[str]) -> bool:
    return any(not is_sidecar(name) and not _is_stray(name) for name in names)


def names_a_photo(sidecar: str) -> bool:
    """Whether it has a photo's whole name in its own, as "1.dng.cos" has."""
    return any(_whole_names_in(sidecar))


def _whole_names_in(sidecar: str) -> Iterator[str]:
    """The stem of each, the longest first."""
    name = name_key(sidecar).removeprefix(".")
    found = [match for match in _EXTENSION.finditer(name) if match[1] in _ROLES]
    return (name[: match.start()] for match in reversed(found))


def is_xmp(name: str) -> bool:
    return _extension(name) == "xmp"


def is_json(name: str) -> bool:
    return _extension(name) == "json"


def may_have_tags(name: str) -> bool:
    """Whether a sidecar is of a type that we read: XMP, or Takeout's JSON."""
    return _extension(name) in ("xmp", "json")


def tag_sidecars(name: str, family: Collection[str]) -> list[str]:
    """Those that speak of this member. "1.cr2.xmp" does not speak of "1.jpg"; "1.xmp" does."""
    others = {name_key(member) for member in family if member != name and not is_sidecar(member)}
    jsons = _jsons_of(name, family)
    return [
        member
        for member in family
        if member in jsons or (is_xmp(member) and _stem(member) not in others)
    ]


def json_owners(json: str, family: Collection[str]) -> list[str]:
    """The members that a Takeout's JSON is named after. Several, if its name was cut short."""
    name = os.path.basename(json)
    fits = {member: json_fit(name, member) for member in family if not is_sidecar(member)}
    best = max(fits.values(), default=0)
    owners = [member for member, fit in fits.items() if fit == best]
    return [member for member in owners if is_picture(member)] or owners


def _jsons_of(name: str, family: Collection[str]) -> list[str]:
    """Its own. An edit, a RAW file or a clip that has none shares that of its picture."""
    owners = {json: json_owners(json, family) for json in family if is_json(json)}
    if is_sidecar(name):  # it is of a type that we do not know
        return list(owners)

    def closeness(owner: str) -> int:
        if owner == name:
            return 3
        if _part(owner) == _part(name) or (is_video(owner) and is_picture(name)):
            return 0  # they only share a stem
        return 2 if _extension(owner) == _extension(name) else 1

    ranks = {json: max(map(closeness, members)) for json, members in owners.items()}
    return [json for json, rank in ranks.items() if rank and rank == max(ranks.values())]


def families(names: Collection[str], below: Collection[str] = ()) -> dict[str, tuple[str, ...]]:
    """For each name that has companions: its whole family, in name order.

    `below` has the relative paths of files in subfolders, which can only be sidecars.
    """
    if not below and not _may_have_families(names):
        return {}
    # A name without an extension may well be a folder's.
    names = [name for name in names if "." in name[1:] and not _is_stray(name)]
    media, sidecars = _media_and_sidecars(names)
    shots = _Shots(media)
    unclaimed = [name for name in sidecars if not shots.claim(name)]
    unclaimed += [path for path in below if not shots.claim_below(path)]
    shots.claim_takeouts([name for name in unclaimed if is_json(name)])
    return {name: family for family in shots.families() for name in family}


def _may_have_families(names: Collection[str]) -> bool:
    """Spares most folders the work: those with only one kind of plainly named file."""
    parts = [name.rpartition(".") for name in names]
    extensions = {extension.lower() for extension in {part[2] for part in parts}}
    roles = {_ROLES.get(extension) for extension in extensions}
    if roles <= {None}:
        return not _EDITS.isdisjoint(extensions)
    return len(roles) > 1 or has_variants([part[0] for part in parts])


def _is_stray(name: str) -> bool:
    return is_litter(name) or (name[0] == "." and is_system_file(name))


def _extension(name: str) -> str:
    return name.rpartition(".")[2].lower()


def _stem(name: str) -> str:
    return name_key(name.rpartition(".")[0])


def _media_and_sidecars(names: list[str]) -> tuple[list[str], list[str]]:
    media = [name for name in names if not is_sidecar(name)]
    others = [name for name in names if is_sidecar(name)]
    edited = {_stem(name) for name in others if _extension(name) in _EDITS}
    if edited:
        edited.difference_update(map(_stem, media), map(name_key, media))
    sidecars = []
    for name in others:
        has_edits = name_key(name) in edited or _stem(name) in edited
        if has_edits and _extension(name) not in _EDITS:
            media.append(name)
        else:
            sidecars.append(name)
    return media, sidecars


def _owners(sidecar: str) -> Iterator[str]:
    """The stems that a sidecar may be named after, the likeliest first."""
    stem = _stem(sidecar)
    if _extension(stem) not in _ROLES:
        yield stem
    # Takeout names the sidecar of "x(1).jpg" as "x.jpg(1).json".
    rest, number = split_number(stem)
    parts = rest.split(".")
    # The photo's whole name may come first, and anything after it: "1.jpg.out.pp3".
    ends = [place for place in range(1, len(parts)) if parts[place] in _ROLES]
    if ends:
        shorter = [".".join(parts[:end]) for end in reversed(ends)]
    else:  # only words may follow a bare stem: "1.en.srt" belongs to "1.mp4", and "1.2.txt" not
        shorter = []
        while len(parts) > 1 and not parts.pop()[:1].isdigit():
            shorter.append(".".join(parts))
    yield from (owner + number for owner in shorter)
    yield stem
    if _extension(sidecar) in _EDITS:
        yield from (_DARKTABLE_VERSION.sub("", owner) for owner in (*shorter, stem))


class _Shots:
    """The names in a folder, by the shot that they belong to."""

    def __init__(self, media: list[str]) -> None:
        stems = [_stem(name) for name in media]
        self._media = media
        self._shot_of = dict(zip(stems, shots_of(stems), strict=True))
        self._members: dict[str, list[str]] = {}
        self._joined: dict[str, str] = {}  # shots whose members went to another
        for name, stem in zip(media, stems, strict=True):
            self._members.setdefault(self._shot_of[stem], []).append(name)

    def claim(self, sidecar: str) -> bool:
        return self._give(sidecar, _owners(sidecar))

    def claim_below(self, path: str) -> bool:
        name = os.path.basename(path)
        is_named = "." in name[1:] and not _is_stray(name)
        return is_named and self._give(path, chain(_owners(name), _whole_names_in(name)))

    def _give(self, sidecar: str, owners: Iterable[str]) -> bool:
        for stem in owners:
            shot = self._current(self._shot_of.get(stem) or shots_of([stem])[0])
            if shot in self._members:
                self._members[shot].append(sidecar)
                return True
        return False

    def claim_takeouts(self, jsons: list[str]) -> None:
        """Takeout replaces signs, cuts a long name short, and then adds its photo's number.

        A slash that it left in the name has made a subfolder.
        """
        if not jsons:
            return
        known = sorted(
            (loose_key(name), number, _stem(photo))
            for photo in self._media
            for name, number in names_for_json(photo)
        )
        for json in jsons:
            start, number = json_start(json)
            if not (key := loose_key(start)):
                continue
            first, last = bisect_left(known, (key,)), bisect_left(known, (f"{key}\U0010ffff",))
            if may_be_cut(split_number(json.rpartition(".")[0])[0]):
                fitting = known[first:last]
                fitting = [x for x in fitting if split_number(x[2])[1] == number] or fitting
            else:  # it has the whole name, or all but the extension
                fitting = [
                    (name, its_number, stem)
                    for name, its_number, stem in known[first:last]
                    if its_number == number and key in (name, name.rpartition("_")[0])
                ]
            if fitting:  # where the name fits several photos, they stay together
                shot = self._join(self._shot_of[stem] for _, _, stem in fitting)
                self._members[shot].append(json)

    def _join(self, shots: Iterable[str]) -> str:
        first, *others = sorted(set(map(self._current, shots)))
        for shot in others:
            self._members[first] += self._members.pop(shot)
            self._joined[shot] = first
        return first

    def _current(self, shot: str) -> str:
        while shot in self._joined:
            shot = self._joined[shot]
        return shot

    def families(self) -> Iterator[tuple[str, ...]]:
        for members in self._members.values():
            # "1.jpg" and "1.png" alone are two pictures that happen to share a stem.
            if len(members) > 1 and len(set(map(_part, members))) > 1:
                yield tuple(sorted(members))


def _part(name: str) -> tuple[str, int | str]:
    return _stem(name), _ROLES.get(_extension(name), _extension(name))
