"""A file that has other bytes than it should is damaged, edited or unexplained."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum, StrEnum
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:  # every scan loads this module, and few need that one
    from axdup.model.assets import Assets

_QUARTER_HOUR = 15 * 60 * 10**9
_WIDEST_SHIFT = 26 * 4 * _QUARTER_HOUR
_CLOCK_STEPS = (1, 100, 10**3, 10**6, 10**7, 10**9, 2 * 10**9)  # in ns, of disks and copiers
_NAMES_A_TAG = re.compile(r"\b(tag|text) ")  # a part that no sidecar can carry


class Kind(StrEnum):
    DAMAGED = "damaged"  # a repair may replace it
    EDITED = "edited"  # its new bytes are the right ones
    UNEXPLAINED = "unexplained"  # neither, until a good copy or a person explains it


class Change(NamedTuple):
    kind: Kind
    reason: str  # in words, as "it is empty"


class Hint(IntEnum):
    """What a file's times and name suggest. The catalogue stores these numbers."""

    SAME_DATE = 0  # as after decay, but also after `exiftool -P`
    NEW_DATE = 1
    UNTOUCHED = 2  # its ctime shows that no program wrote to it
    PERHAPS_ANOTHER = 3  # it may be another file, and not the old one under a new name


def hint_of_dates(old_mtime_ns: int, new_mtime_ns: int) -> Hint:
    """A copy may round a file's time, and FAT shifts it with the time zone."""
    shift = abs(new_mtime_ns - old_mtime_ns)
    rest = min(shift % _QUARTER_HOUR, -shift % _QUARTER_HOUR)
    is_rounded = any(rest < step and new_mtime_ns % step == 0 for step in _CLOCK_STEPS)
    return Hint.SAME_DATE if is_rounded and shift <= _WIDEST_SHIFT else Hint.NEW_DATE


@dataclass(frozen=True)
class Inspection:
    """What the bytes of one file are made of, as far as the installed decoders tell."""

    size: int
    is_media: bool = False  # a picture or a video
    is_checked: bool = False  # a reader of its type went through it, and so would find a fault
    fault: str = ""  # why it is no sound file of its type
    picture: str = ""  # a digest of its picture or stream data; empty if that is not known
    picture_size: int = 0  # of a JPEG's coded pixels, which a new encoding changes
    is_uncompressed: bool = False  # so a retouch keeps its size
    tags: Mapping[str, str] = field(default_factory=dict)
    other_parts: str = ""  # what is neither picture nor tag


def with_assets(found: Inspection, assets: "Assets") -> Inspection:
    tags, others = dict(found.tags), []
    for name in (x.name for x in fields(assets.tags) if x.name != "properties"):
        if value := getattr(assets.tags, name):
            tags[name] = repr(value)
    for item in assets.tags.properties:
        tags[item.tag] = tags.get(item.tag, "") + item.value
    for part in assets.parts:
        if _NAMES_A_TAG.search(part.name):
            tags[part.name] = tags.get(part.name, "") + part.value
        else:
            others.append(part)
    return replace(found, tags=tags, other_parts=repr((others, assets.unreadable_tags)))
