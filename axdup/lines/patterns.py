"""Skip patterns, with the meaning that Go's regexp package gives them."""

import codecs
from collections.abc import Callable, Sequence

from axdup.display import quote
from axdup.model.errors import AxdupError

codecs.register_error("axdup.each_byte", lambda error: ("\ufffd", error.start + 1))


def compile_all(patterns: Sequence[str]) -> list[Callable[[bytes], object]]:
    if not patterns:
        return []
    import re2

    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    searches = []
    for pattern in patterns:
        try:
            searches.append(re2.compile(pattern.encode(), options).search)
        except (re2.error, UnicodeError) as error:
            why = error.args[0].decode(errors="replace") if isinstance(error, re2.error) else error
            raise AxdupError(f"Bad skip pattern {quote(pattern)}: {quote(str(why))}.") from None
    return searches


def as_characters(lines: bytes) -> bytes:
    """Valid UTF-8 to match against. As in Go, each invalid byte is one U+FFFD."""
    return lines if lines.isascii() else lines.decode(errors="axdup.each_byte").encode()
