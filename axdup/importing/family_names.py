"""New names for the members of a family, under which they are still one family."""

import os
from collections.abc import Sequence

from axdup.model.companions import families, is_sidecar
from axdup.model.names import composed, name_key
from axdup.model.shots import shots_of

_LONGEST_STEM = 160  # bytes. That leaves room in a name for a number and a sidecar's extensions


def numbered(names: Sequence[str], number: int) -> list[str]:
    """As in "IMG_1 (2).JPG" and "IMG_1 (2).JPG.xmp". The first name is the photo's.

    The rules in `shots` take such a number, and no other mark, for another shot of the same name.
    """
    stems = [os.path.splitext(name)[0] for name in names if not is_sidecar(name)]
    stems.sort(key=len, reverse=True)
    renamed = [_with_number(name, stems, number) for name in names]
    family = families(renamed).get(renamed[0], ())
    for place, name in enumerate(renamed[1:], 1):
        if is_sidecar(name) and name not in family:
            renamed[place] = spare_sidecar(renamed[0], name, place)
    return renamed


def spare_sidecar(photo: str, sidecar: str, number: int) -> str:
    """A name that makes it the photo's companion, but that no photo program writes to."""
    return f"{photo}.{number}{os.path.splitext(sidecar)[1]}"


def shot_keys(name: str) -> set[str]:
    """Names that could be of one family share a key."""
    stems = [os.path.splitext(name)[0]]
    if is_sidecar(name):
        stems += [name[:place] for place, character in enumerate(name) if character == "."]
    return set(shots_of(stems))


def _with_number(name: str, stems: Sequence[str], number: int) -> str:
    stem = os.path.splitext(name)[0]
    if is_sidecar(name):
        own = (other for other in stems if name_key(name).startswith(name_key(f"{other}.")))
        if photo := next(own, None):
            if not name.lower().startswith(photo.lower()):  # its accents are written another way
                name = photo + composed(name)[len(composed(photo)) :]
            stem = name[: len(photo)]
    return f"{_shortened(stem)} ({number}){name[len(stem) :]}"


def _shortened(stem: str) -> str:
    while len(os.fsencode(stem)) > _LONGEST_STEM:
        stem = stem[:-1]
    return stem
