"""Whether a person typed a name, or a camera, a system or a program gave it.

A name is typed if a word is left once dates, numbers, codes and machines' words are taken out.
In doubt it is typed, since that keeps it.
"""

import os
import re
import unicodedata
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from axdup.importing.machine_words import JOINING_WORDS, MACHINE_WORDS
from axdup.media.metadata.written_dates import MONTHS
from axdup.model.shots import shots_of
from axdup.model.source_files import SourceFile


def plain(text: str) -> str:
    """Without case and accents."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return unicodedata.normalize("NFC", "".join(x for x in letters if not unicodedata.combining(x)))


_MACHINE, _JOINING, _MONTHS = ({*map(plain, x)} for x in (MACHINE_WORDS, JOINING_WORDS, MONTHS))
_MONTHS -= {"jul"}  # Christmas, in the Nordic languages
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # scripts whose words run together

_YEAR = r"(?:19|20)\d\d"
_MACHINE_FOLDER = re.compile(
    r"[1-9]\d\d[A-Z_][A-Z\d_]{4}|\d{3}(?i:canon|nikon|olymp|msdcf|_pana|_fuji|media|andro)"
    r"|PRIVATE|STREAM|M4ROOT|MP_ROOT|PRG\w{3}|LINE|homes?|root|var|usr|Music|lost\+found|LOST\.DIR"
    r"|in|out|from|to|all|[a-z]\d\d?"
    r"|[.$@].*|(?:com|org|net|jp)(?:\.\w+)+|tmp[a-z\d_]{8}|tmp\.\w{10}"  # hidden, or an app's
    r"|(?i:.*\.(?:photos?library|aplibrary|lrdata|backupdb|sparsebundle)"
    r"|my (?:music|passport|book)|amazon (?:photos|drive)|open ?camera|photo booth(?: library)?"
    r"|whatsapp business.*|recently added|min[ae] (?:bilder|billeder|dokumente?r?)"
    r"|nova pasta(?: \(\d+\))?|bureau|рабочий стол|área de trabalho|личная папка)"
)
_MACHINE_FILE = re.compile(
    rf"[A-Z_][A-Z\d_]{{2,3}}(?!{_YEAR})\d{{4,5}}(?!\d)"  # a camera's letters and its counter
    r"|Screen(?:shot|_Recording)_[\d_-]{15,}(?:[\w.]+| ?[A-Z]\w+(?: [A-Z]\w+)?)$"  # names its app
)
_CODES = re.compile(
    r"(?<![^\W_])(?:[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|(?=[a-f]*\d)[\da-f]{8,}"
    r"|(?-i:[\dA-F]{4}-[\dA-F]{4}))(?![^\W_])"  # a UUID, a hash, a disk's serial number
    r"|(?<=\d)(?<!\d{4})[a-z]?(?: (?:pro|max|mini|plus|ultra|mark|ii+|iv)\b)+"  # of a model
    # What a phone adds to a photo's time or number, to say how it was taken.
    r"|(?:(?<=\d{4})|(?<=~\d))(?:[._-](?:portrait|night|cover|mp|ls|ts|bokeh|rich|photosphere|top"
    r"|motion|action|long_exposure|animation|collage|effects|enhanced|nr|burst\d*|\d+)(?![a-z]))+",
    re.IGNORECASE,
)
# "K2" and "40th" say something alone, and not in "Galaxy S5" or "5th May".
_SHORT_CODE = re.compile(r"[a-z]\d\d?|\d\d?(?:st|nd|rd|th)")
_CAPITALS = re.compile(r"\b(?![AP]M)[A-Z]{2}\b")
_INITIALS = re.compile(r"\b[a-zA-Z]\W+[a-zA-Z]\b")
_PIECE = re.compile(rf"\d+|[A-Z]+(?![^\W\dA-Z_])|[{_UNSPACED}]+|[^\W\d_][^\W\dA-Z_{_UNSPACED}]*")
# What is in one of these is named after a user, a computer or a disk, or by an app.
_HOLDS_ACCOUNTS = re.compile(
    r"homes?|(?i:users|benutzer|utilisateurs|usuarios|documents and settings|volumes"
    r"|dokumente und einstellungen|backups\.backupdb|filehistory|whatsapp (?:images|video))"
)


class NamedFolder(NamedTuple):
    """A folder of a source, or the source itself, whose name a person typed."""

    name: str
    source: str  # "" for all packs with no typed name, since a Takeout spreads a folder over them
    within_source: str


def typed_folders_of(file: SourceFile) -> tuple[str, ...]:
    return tuple(folder.name for folder in named_folders_of(file))


def named_folders_of(file: SourceFile) -> tuple[NamedFolder, ...]:
    """Those on the way down to the file."""
    if not file.packed:
        source = file.home.removesuffix(file.folder).rstrip("/")
    else:
        source = re.sub(r"(?i)(?:\.tar)?\.\w+$", "", file.packed.pack)
        source = source if is_typed_folder(os.path.basename(source)) else ""
    return _named_folders(source, file.folder, file.album)


def named_albums_of(file: SourceFile) -> list[NamedFolder]:
    """Each of its albums in a library counts as a folder that has a copy of it."""
    if not (library := file.library):
        return []
    names = ((album.rpartition("|")[2], f"{library.catalogue}/{album}") for album in library.albums)
    return [NamedFolder(name, source, "") for name, source in names if is_typed_folder(name)]


@lru_cache(maxsize=4096)
def _named_folders(source: str, folder: str, album: str) -> tuple[NamedFolder, ...]:
    above, own = os.path.split(source)
    way = folder.split("/") if folder else []
    # The name of a mount point is a disk's label.
    names = [os.path.basename(above), "" if os.path.ismount(source) else own, *way]
    names[-1] = album or names[-1]
    return tuple(
        NamedFolder(name, source, "/".join(way[:depth]))
        for depth, (parent, name) in enumerate(pairwise(names))
        if is_typed_folder(name) and not _HOLDS_ACCOUNTS.fullmatch(parent)
    )


@lru_cache(maxsize=4096)
def is_typed_folder(name: str) -> bool:
    name = unicodedata.normalize("NFC", name)
    is_month = plain(name) in _MONTHS and len(name) > 3  # "Jan" and "May" are people too
    return not is_month and not _MACHINE_FOLDER.fullmatch(name) and _says_something(name)


def is_typed_file(name: str) -> bool:
    """The name is given with its extension."""
    stem = unicodedata.normalize("NFC", os.path.splitext(name)[0])
    if match := _MACHINE_FILE.match(stem):
        stem = f"IMG_0000{stem[match.end() :]}"
    # The name of its shot lacks what programs add to an edit, in any language.
    return _says_something(stem) and _says_something(shots_of([stem])[0])


def _says_something(name: str) -> bool:
    if any(unicodedata.category(x) in ("So", "Cs") for x in name):  # an emoji, or unknown letters
        return True
    has_number = any(map(str.isdigit, name))
    # Among small letters, "LA" and "NY" are places.
    places = () if name.isupper() else _CAPITALS.findall(name)
    is_machines, is_joined = False, bool(_INITIALS.search(name))
    for word in _words(_CODES.sub(" 0 ", name)):
        if _is_machines(word) or (has_number and word in _MONTHS):
            is_machines = True
        elif (word in _JOINING and word.upper() not in places) or _SHORT_CODE.fullmatch(word):
            is_joined = True
        else:
            return True
    return is_joined and not is_machines


def _words(name: str) -> list[str]:
    """Those of more than one Latin letter. The code of a model or a file counts as "img"."""
    words = []
    for token in re.findall(r"[^\W_]+", name):
        whole, pieces = plain(token), [plain(piece) for piece in _PIECE.findall(token)]
        letters = [x for x in pieces if not x.isdigit() and not re.fullmatch("[a-z]", x)]
        if whole in _MACHINE or _SHORT_CODE.fullmatch(whole):
            words.append(whole)
        elif token.isascii() and _is_code(whole, pieces):
            words.append("img")
        else:
            words += letters
    return words


def _is_code(token: str, pieces: list[str]) -> bool:
    """As in "D7000" and "WA0012", or random letters. "NZ2012" is a place and a year."""
    if len(token) >= 10 and 2 * len(pieces) >= len(token):
        return True
    is_numbered = len(pieces) > 1 and not re.fullmatch(rf"[a-z]{{2}}{_YEAR}", token)
    return is_numbered and all(piece.isdigit() or len(piece) <= 2 for piece in pieces)


def _is_machines(word: str) -> bool:
    """Also if it is made of such words, as "Handyfotos" is."""
    if word in _MACHINE:
        return True
    is_unspaced = bool(re.match(f"[{_UNSPACED}]", word))
    ends, shortest = {0}, 1 if is_unspaced else 4
    for end in range(shortest, len(word) + 1):
        parts = (word[start:end] for start in ends if end - start >= shortest)
        if any(part in _MACHINE or (is_unspaced and part in _JOINING) for part in parts):
            ends.add(end)
    return len(word) in ends
