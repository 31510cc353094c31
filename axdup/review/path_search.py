"""Whether a path is one that a person means by what they typed."""

import fnmatch
import os
import re
import unicodedata
from collections.abc import Callable, Iterable

from axdup.display import quote
from axdup.model.errors import BadRequest

LONGEST = 8192  # characters: twice the longest path

_WORD = re.compile(r'"([^"]+)"|(\S+)')
_WILDCARD = re.compile(r"[*?\[]")
# Nobody has to type these: joiners, direction marks, selectors of an emoji's style, and accents.
_INVISIBLE = *range(0x200C, 0x2010), 0xFE0E, 0xFE0F
_ACCENTS = *range(0x300, 0x370), *range(0x591, 0x5BE), *range(0x64B, 0x660)  # also Hebrew, Arabic
_PLAIN = dict.fromkeys((*_INVISIBLE, *_ACCENTS)) | str.maketrans("øłđ\u0131", "oldi")


class PathSearch:
    """One path must have every word, in any order. Words in double quotes count as one.

    So does a path, with its spaces. If it names one of the `folders`, it means only that folder.
    """

    def __init__(self, typed: str, folders: Iterable[str] = ()) -> None:
        if len(typed) > LONGEST:
            raise BadRequest(f"A filter can have at most {LONGEST:,} characters.")
        text = folded(typed).strip()
        words = _words_of(text, folders)
        self._words = [_finder(word) for word in words]
        # A glob may have spaces in it.
        self._whole = _finder(text) if len(words) > 1 and _WILDCARD.search(text) else None

    def finds(self, path: str) -> bool:
        if self._finds_in(folded(path)):
            return True
        quoted = quote(path)
        if quoted == path:
            return False
        # An odd name is shown quoted, whole or as its folder and name, and may be pasted so.
        folder, name = os.path.split(path)
        return self._finds_in(folded(f"{quoted} {quote(folder)}/{quote(name)}"))

    def _finds_in(self, text: str) -> bool:
        if self._whole and self._whole(text):
            return True
        return all(finds(text) for finds in self._words)


def _words_of(text: str, folders: Iterable[str]) -> list[str]:
    whole_names = f"/{text.strip('/')}/"
    if "/" in text and any(whole_names in f"{folded(folder)}/" for folder in folders):
        return [whole_names]
    if text.startswith("/") and not _WILDCARD.search(text):
        return [text]
    return list(dict.fromkeys(phrase or word for phrase, word in _WORD.findall(text)))


def folded(text: str) -> str:
    """The same for texts that read alike, whatever their case, spaces and accents."""
    if text.isascii():
        return text.lower()
    apart = unicodedata.normalize("NFKD", text).casefold()
    return unicodedata.normalize("NFKC", apart.translate(_PLAIN))


def _finder(word: str) -> Callable[[str], bool]:
    """A glob stands for whole names. It is also looked for as it is, since names have brackets."""
    if not _WILDCARD.search(word):
        return lambda path: word in path
    start = "" if word.startswith("/") else "*/"
    glob = re.compile(fnmatch.translate(f"{start}{word.rstrip('/')}/*"))
    return lambda path: word in path or bool(glob.match(f"{path}/"))
