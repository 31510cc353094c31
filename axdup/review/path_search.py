"""Whether a path is one that a person means by what they typed."""

import fnmatch
import os
import re
import unicodedata
from collections.abc import Callable

from axdup.display import quote
from axdup.model.errors import AxdupError

LONGEST = 8192  # characters: twice the longest path

_WORD = re.compile(r'"([^"]+)"|(\S+)')
_WILDCARD = re.compile(r"[*?\[]")
# Nobody sees the joiners, or the selectors of an emoji's style, so nobody has to type them.
_WITHOUT_INVISIBLE = dict.fromkeys((0x200C, 0x200D, 0xFE0E, 0xFE0F))


class PathSearch:
    """One path must have every word, in any order. Words in double quotes count as one."""

    def __init__(self, typed: str) -> None:
        if len(typed) > LONGEST:
            raise AxdupError(f"A filter can have at most {LONGEST:,} characters.")
        text = folded(typed).strip()
        words = dict.fromkeys(phrase or word for phrase, word in _WORD.findall(text))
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


def folded(text: str) -> str:
    """The same for texts that read alike, whatever their case, spaces and way of adding accents."""
    if text.isascii():
        return text.lower()
    plain = unicodedata.normalize("NFKD", text.translate(_WITHOUT_INVISIBLE))
    return unicodedata.normalize("NFKC", plain.casefold())


def _finder(word: str) -> Callable[[str], bool]:
    """A glob stands for whole names. It is also looked for as it is, since names have brackets."""
    if not _WILDCARD.search(word):
        return lambda path: word in path
    start = "" if word.startswith("/") else "*/"
    glob = re.compile(fnmatch.translate(f"{start}{word.rstrip('/')}/*"))
    return lambda path: word in path or bool(glob.match(f"{path}/"))
