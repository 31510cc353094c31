"""What is done to lines before they are sorted: CRLF becomes LF, and skipped lines go.

A skip pattern has the meaning that Go's regexp package gives it.
"""

import codecs
import os
from collections.abc import Callable, Sequence

from axdup.display import quote
from axdup.lines.inputs import Block
from axdup.lines.records import Layout
from axdup.model.errors import AxdupError

_PIECE = 2**19  # bytes at a time, which bounds the copies
codecs.register_error("axdup.each_byte", lambda error: ("\ufffd", error.start + 1))


class Cleaner:
    def __init__(
        self, layout: Layout, *, raw: bool, patterns: Sequence[str] = (), arrow: bool = False
    ) -> None:
        self._layout, self._end = layout, layout.end
        self._mends_crlf = layout.end == b"\n" and not raw
        # Text with tabs is seldom a spreadsheet's, and often has a stray quote.
        self._checks_quotes = layout.quoted and layout.delimiter != b"\t"
        self._patterns, self._searches = patterns, compile_all(patterns)
        self._arrow = arrow

    def clean(self, block: Block) -> tuple[int, int]:
        """In place. Returns the block's new size, and how many lines were skipped."""
        buffer, size, _ = block
        has_crlf = self._mends_crlf and buffer.find(b"\r", 0, size) >= 0
        has_quotes = self._checks_quotes and buffer.find(b'"', 0, size) >= 0
        if not (has_crlf or has_quotes or self._patterns):
            return size, 0
        kept = start = skipped = 0
        while start < size:
            stop = buffer.find(self._end, min(start + _PIECE, size - 1)) + 1
            piece = buffer[start:stop]
            if has_crlf:
                piece = piece.replace(b"\r\n", b"\n")
            if self._patterns:
                piece, matches = self._without_matches(piece)
                skipped += matches
            if has_quotes:
                self._refuse_torn_rows(piece)
            buffer[kept : kept + len(piece)] = piece
            kept, start = kept + len(piece), stop
        return kept, skipped

    def _refuse_torn_rows(self, lines: bytes) -> None:
        """A row of CSV with a line break in it would be sorted as two, and might lose one."""
        if line := self._layout.first_torn(lines):
            raise AxdupError(
                "A field in quotes goes on past the end of the line that begins with"
                f" {quote(os.fsdecode(line[:60]))}. A row must be on one line."
                " If quotes mean nothing in this input, use --raw."
            )

    def _without_matches(self, lines: bytes) -> tuple[bytes, int]:
        if self._arrow:
            from axdup.lines.vectorised import without_matches

            return without_matches(lines, as_characters(lines), self._end, self._patterns)
        texts = as_characters(lines).split(self._end)[:-1]
        pairs = zip(lines.split(self._end), texts, strict=False)
        kept = [line for line, text in pairs if not any(search(text) for search in self._searches)]
        return self._end.join([*kept, b""]), len(texts) - len(kept)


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
