"""How Google Takeout names a photo's JSON, and its own folders."""

import functools
import os
import re
from collections.abc import Iterator

from axdup.model.paths import composed, name_key

_NUMBERED = re.compile(r"(.*?)( ?\(\d+\))?", re.DOTALL)
_CUT = range(43, 48)  # the length of a JSON's stem, if it was cut short
_SUFFIX = ".supplemental-metadata"
# Signs that Google replaces, one way in a photo's name and another in its JSON's, and what it
# writes for half an emoji.
_SIGNS = re.compile(r"[\s!-/:-@\[-`{-~\ufffd\ud800-\udfff]+")
_HALF_AN_EMOJI = re.compile(r"[\ufffd\ud800-\udfff]+\Z")
_PHOTOS_FOLDER = re.compile(r"(?:\A|/)takeout[^/]*/((?![^/]*drive)[^/]*google.*)", re.I | re.DOTALL)


def split_number(stem: str) -> tuple[str, str]:
    if stem.endswith(")") and (match := _NUMBERED.fullmatch(stem)):
        return match[1], match[2] or ""
    return stem, ""


def loose_key(name: str) -> str:
    return _SIGNS.sub("_", name_key(name)).strip("_")


def may_be_cut(start: str) -> bool:
    """Google counts in UTF-16, where an emoji is two. Programs that unpack may count otherwise."""
    start = _HALF_AN_EMOJI.sub("", start)
    return any(
        length in _CUT
        for form in (start, composed(start))
        for length in (
            len(form),
            len(os.fsencode(form)),
            len(form.encode("utf-16-le", "surrogatepass")) // 2,
        )
    )


def json_start(json: str) -> tuple[str, str]:
    """What it has of its photo's name, and the number. "x.jpg.supp(1).json" is of "x(1).jpg"."""
    start, number = split_number(json.rpartition(".")[0])
    rest, dot, last = start.rpartition(".")
    if dot and _SUFFIX.startswith(f".{last}"):
        start = rest
    return start, number


def names_for_json(photo: str) -> Iterator[tuple[str, str]]:
    """Each name and number that its JSON may go by. Google, or a person, gave the number."""
    stem, _, extension = photo.rpartition(".")
    yield photo, ""
    rest, number = split_number(stem)
    if number:
        yield f"{rest}.{extension}", number


def json_fit(json: str, photo: str) -> int:
    """Of the photos of one shot, the JSON is of those that fit best. 0 if the name is another's."""
    start, number = json_start(json)
    said, fits = loose_key(start), [0]
    for name, its_number in names_for_json(photo):
        whole = loose_key(name)
        if its_number != number:
            continue
        if f"{said}_".startswith(f"{whole}_"):
            fits.append(1 + len(whole))
        elif whole.startswith(said):
            fits.append(1)
    return max(fits)


def photo_key(stem: str, length: int = _CUT[-1]) -> str:
    """Equal for the stem that a photo was uploaded with, and the one that it has in a Takeout."""
    units = composed(split_number(stem)[0]).encode("utf-16-le", "surrogatepass")
    return loose_key(units[: 2 * length].decode("utf-16-le", "ignore"))


def pair_key(name: str) -> tuple[str, str]:
    """Equal for a photo and its JSON, and for few others."""
    start, number = split_number(name.rpartition(".")[0])
    return photo_key(start.partition(".")[0], _CUT[0]), number


@functools.lru_cache(4096)
def in_google_photos(folder: str) -> str | None:
    """From "Google Photos" on, in any language. It is the same in each part of a Takeout."""
    match = _PHOTOS_FOLDER.search(folder)
    return match[1] if match else None
