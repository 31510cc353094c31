"""Picasa, which leaves an ini file in each folder of photos."""

import codecs
import os
import re
from collections.abc import Iterator, Mapping
from typing import TypeAlias

from axdup.libraries.reader import Reader, Unreadable
from axdup.media.metadata import values
from axdup.model.assets import Area, Face, Tags
from axdup.model.libraries import Item

_Section: TypeAlias = dict[str, str]

_LARGEST_MB = 32
_ALBUM = ".album:"
_FILE = re.compile(r"[^/\\:]+\.\w+")  # other sections are such as [Picasa] and [Contacts2]
_FACE = re.compile(r"rect64\(([0-9a-f]{1,16})\),(\w+)", re.IGNORECASE)
_EDITS = "filters", "crop", "text", "rotate", "flipped"
_UNCHANGED = "", "rotate(0)", "flipped(0)"


def _read(copy: str, _catalogue: str) -> Iterator[Item]:
    sections = _sections(copy)
    albums = {
        name.removeprefix(_ALBUM): section.get("name", "")
        for name, section in sections.items()
        if name.startswith(_ALBUM)
    }
    contacts = sections.get("Contacts2", {})  # each a name, and then addresses
    people = {contact: about.partition(";")[0].strip() for contact, about in contacts.items()}
    for name, section in sections.items():
        if _FILE.fullmatch(name):
            tokens = section.get("albums", "").split(",")
            yield Item(
                original=name,
                tags=_tags(section, people),
                is_favourite=section.get("star") == "yes",
                albums=values.keywords(albums.get(token.strip(), "") for token in tokens),
                has_edits=any(section.get(key, "") not in _UNCHANGED for key in _EDITS),
                is_hidden=section.get("hidden") == "yes",
                may_be_gone=True,
            )


def _sections(path: str) -> dict[str, _Section]:
    """Picasa repeats sections and leaves broken lines, and old versions did not write UTF-8."""
    if os.path.getsize(path) > _LARGEST_MB * 10**6:
        raise Unreadable(f"it is larger than {_LARGEST_MB} MB")
    with open(path, "rb") as file:
        content = file.read()
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        content = content.decode("utf-16", "replace").encode()
    content = content.removeprefix(codecs.BOM_UTF8)
    sections: dict[str, _Section] = {}
    section: _Section = {}
    for line in map(values.text, content.replace(b"\0", b"\n").splitlines()):
        if line.startswith("["):
            # What follows a broken heading is not about the photo before it.
            section = sections.setdefault(line[1:-1], {}) if line.endswith("]") else {}
        elif "=" in line:
            key, _, value = line.partition("=")
            section[key.strip().lower()] = value.strip()
    if content.strip() and not sections:
        raise Unreadable("it is no ini file")
    return sections


def _tags(section: _Section, people: Mapping[str, str]) -> Tags:
    latitude, _, longitude = section.get("geotag", "").partition(",")
    found = _FACE.findall(section.get("faces", ""))
    faces = ((people.get(contact.lower()), corners) for corners, contact in found)
    return Tags(
        place=values.place(values.number(latitude), values.number(longitude), None),
        keywords=values.keywords(section.get("keywords", "").split(",")),
        caption=section.get("caption", ""),
        faces=tuple(Face(name, _area(corners)) for name, corners in faces if name),
    )


def _area(corners: str) -> Area | None:
    """Four numbers of 16 bits, without the zeros that they start with."""
    left, top, right, bottom = ((int(corners, 16) >> n & 0xFFFF) / 0xFFFF for n in (48, 32, 16, 0))
    if right <= left or bottom <= top:
        return None
    return Area((left + right) / 2, (top + bottom) / 2, right - left, bottom - top)


READER = Reader(
    program="Picasa",
    catalogues=(".picasa.ini", "picasa.ini"),
    read=_read,
    left_behind="edits that were not saved, the descriptions of folders and albums, and names"
    " that only Picasa's own database has",
)
