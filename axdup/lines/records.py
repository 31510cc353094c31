"""The records that runs hold, and what they are sorted by.

A record is a line, after a tag if more than the line must be known. The tag has the place in the
input where its key first appeared, and how often it appeared. Of records with one key, the lowest
place wins, so a line with the place LEFT_OUT takes all its equals with it.
"""

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

LEFT_OUT = 0
IN_RUN = -1  # stands for the place of records that have been sorted before
NUMBER = 8  # bytes
TAG = 2 * NUMBER
PADDING = 16  # after a block: room for a last line end, and for reading its last bytes as words

_IN_QUOTES = rb'[^"]*(?:""[^"]*)*'


class Form(IntEnum):
    """How lines are written."""

    PLAIN = 0
    TAGGED = 1
    COUNTED = 2  # as by `uniq -c`


@dataclass(frozen=True)
class Layout:
    end: bytes = b"\n"
    field: int = 0  # that is the key, counted from 1; 0 for the whole line
    delimiter: bytes = b"\t"
    quoted: bool = False  # as in CSV, a field in double quotes may have the delimiter in it
    tagged: bool = False
    by_place: bool = False  # the place is the key

    @property
    def run_form(self) -> Form:
        return Form.TAGGED if self.tagged else Form.PLAIN

    def key_of_record(self, record: bytes) -> bytes:
        if not self.tagged:
            return record
        return record[:NUMBER] if self.by_place else self.key_of_line(record[TAG:])

    def key_of_line(self, line: bytes) -> bytes:
        if not self.field:
            return line
        fields = self._fields(line)
        return fields[self.field - 1] if len(fields) >= self.field else b""

    def has_key(self, line: bytes) -> bool:
        return len(self._fields(line)) >= self.field

    def _fields(self, line: bytes) -> list[bytes]:
        """Those after the key may be left as one."""
        if self.quoted and b'"' in line:
            return [inner or plain for inner, plain in self._field.findall(self.delimiter + line)]
        return line.split(self.delimiter, self.field)

    def first_torn(self, lines: bytes) -> bytes | None:
        """The first line in which a field opens a quote that the line does not close."""
        for suspect in self._unclosed.finditer(lines):
            line = lines[lines.rfind(self.end, 0, suspect.start()) + 1 : suspect.end()]
            fields = self._field.finditer(self.delimiter + line[:-1])
            if any(one[2] and self._unclosed.match(line, one.start()) for one in fields):
                return line[:-1]
        return None

    @cached_property
    def _unclosed(self) -> re.Pattern[bytes]:
        """A quote where a field may start, and the rest of a line that does not close it."""
        mark, end = re.escape(self.delimiter), re.escape(self.end)
        text = rb'[^"%b]*+' % end
        return re.compile(rb'"(?<![^%b%b]")%b(?:""%b)*%b' % (mark, end, text, text, end))

    @cached_property
    def _field(self) -> re.Pattern[bytes]:
        """After its delimiter. Its groups are what is in its quotes, or else all of it."""
        mark = re.escape(self.delimiter)
        return re.compile(rb'%b(?:"(%b)"(?=%b|\Z)|([^%b]*))' % (mark, _IN_QUOTES, mark, mark))


def packed(number: int) -> bytes:
    """Seven bits to a byte, with the top one set. So it sorts as bytes, and holds no line end."""
    return bytes(0x80 | number >> shift & 0x7F for shift in range(7 * (NUMBER - 1), -1, -7))


def unpacked(data: bytes) -> int:
    number = 0
    for byte in data:
        number = number << 7 | byte & 0x7F
    return number
