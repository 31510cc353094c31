"""The folder names that say something about a photo, and so are kept as its keywords."""

import os
import re
import unicodedata

from axdup.model.carrying import writable

_FROM = r"from|von|aus|de|del|do|da|dal|uit|van|fra|från|z|z roku|din|iz|vuodelta"
_PHOTOS = r"ph?otos?|fotos?|foto's|foton|fotky|fotografi[ei]|bilder|billeder|zdjęcia|kuvat"
_NO_ALBUM = re.compile(
    "|".join(
        (
            rf"(?:{_PHOTOS}) (?:{_FROM}) \d{{4}}",  # where a Takeout has all photos of a year
            rf"takeout|takeout-[\dTZ-]+|google[ -](?:{_PHOTOS})|(?:{_PHOTOS}) (?:de |do )?google",
            r"DCIM|(?-i:[1-9]\d\d[A-Z_][A-Z\d_]{4})|camera(?: roll| uploads)?",
            r"(?-i:PRIVATE|AVCHD|BDMV|STREAM|M4ROOT|CLIP)",
            r"(?:my )?(?:pictures|photos|videos)|undated",
            r"[\d ._-]+",  # a date, or a part of one
        )
    ),
    re.IGNORECASE,
)


def albums_of(folder: str) -> set[str]:
    """`folder` is relative to its source."""
    names = map(_as_text, folder.split("/"))
    # A bar would part the levels of a keyword.
    return {name.replace("|", "/") for name in names if name and not _NO_ALBUM.fullmatch(name)}


def _as_text(name: str) -> str:
    """XMP holds only text, so a byte that is not UTF-8 is spelled out, as in "\\xe9"."""
    text = os.fsencode(name).decode(errors="backslashreplace")
    return " ".join(writable(unicodedata.normalize("NFC", text)).split())
