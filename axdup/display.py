"""Names, sizes and counts as text for people."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from itertools import dropwhile, islice

_ESCAPES = {"\n": r"\n", "\t": r"\t", "\r": r"\r", "\\": "\\\\", "'": r"\'"}
# Python calls these unprintable, but they are part of ordinary names.
_HARMLESS = re.compile(
    "[\u00a0\u1680\u2000-\u200a\u202f\u205f\u3000]"  # spaces, as in a screenshot's "9.41 AM"
    "|[\u200c\u200d]"  # the joiners in emoji, and in Persian or Indic words
    "|\U0001f3f4[\U000e0061-\U000e007a]{5}\U000e007f"  # a flag such as Scotland's
    "|[\U0001f000-\U0001faff]"  # emoji that are newer than this Python
)
# Names in Hebrew or Arabic often have direction marks. Unlike overrides, they reverse no word.
_RIGHT_TO_LEFT = re.compile("[\u05d0-\u05f2\u0620-\u08c9]")
_DIRECTION_MARKS = re.compile("[\u061c\u200e\u200f]")


def quote(name: str) -> str:
    """A name that is inert on a terminal, and hides no control, invalid byte or outer space.

    Plain names stay as they read. Others take bash's `$'...'` form, which can be pasted.
    """
    if _is_readable(name) and name == name.strip() and not name.startswith("$'"):
        return name
    return "$'" + "".join(map(_escape, name)) + "'"


def quote_all(paths: list[str]) -> list[str]:
    """Absolute paths. One look at them all mostly shows that none needs it."""
    text = "/".join([*paths, ""])
    return paths if text.isprintable() and " /" not in text else list(map(quote, paths))


def command_line(words: Iterable[str]) -> str:
    """A command that can be pasted into a shell, whatever its words hold."""
    return " ".join(shlex.quote(word) if _is_readable(word) else quote(word) for word in words)


def _is_readable(text: str) -> bool:
    if text.isprintable():
        return True
    if _RIGHT_TO_LEFT.search(text):
        text = _DIRECTION_MARKS.sub("", text)
    return _HARMLESS.sub("", text).isprintable()


def _escape(character: str) -> str:
    if character in _ESCAPES:
        return _ESCAPES[character]
    if _is_readable(character):
        return character
    return "".join(f"\\x{byte:02x}" for byte in os.fsencode(character))


def size(count: float) -> str:
    if count < 1024:
        return f"{count:.0f} B"
    for unit in ("KiB", "MiB", "GiB", "TiB"):
        count /= 1024
        if count < 1023.95:
            return f"{count:.1f} {unit}"
    return f"{count / 1024:.1f} PiB"


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def clock(seconds: float) -> str:
    """A time in a video, to a tenth of a second: 0:12.4, or 1:02:03.0."""
    minutes, tenths = divmod(max(0, round(seconds * 10)), 600)
    hours, minutes = divmod(minutes, 60)
    start = f"{hours}:{minutes:02}" if hours else str(minutes)
    return f"{start}:{tenths / 10:04.1f}"


def listing(title: str, lines: Iterable[str]) -> str:
    """A paragraph with its lines counted and indented. Empty if there are none."""
    indented = [f"  {line}\n" for line in lines]
    return f"\n{title} ({len(indented):,}):\n{''.join(indented)}" if indented else ""


def joined(separator: str, texts: Iterable[str]) -> Iterator[str]:
    """A few hundred at a time, since a long report is slow to write one by one."""
    rest = iter(texts)
    while some := list(islice(rest, 500)):
        yield separator.join(some)


def paragraphs(*sections: Iterable[str]) -> Iterator[str]:
    """With a blank line between them. Those that are empty are left out."""
    gap = ""
    for pieces in sections:
        texts = dropwhile(lambda text: not text.strip("\n"), joined("", pieces))
        if first := next(texts, ""):
            yield gap + first.lstrip("\n")
            yield from texts
            gap = "\n"
