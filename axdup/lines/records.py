"""The records that runs hold, and what they are sorted by.

A record is a line, after a tag if more than the line must be known. The tag has the place in the
input where its key first appeared, and how often it appeared. Of records with one key, the lowest
place wins, so a line with the place LEFT_OUT takes all its equals with it.
"""

from dataclasses import dataclass
from enum import IntEnum

LEFT_OUT = 0
IN_RUN = -1  # stands for the place of records that have been sorted before
NUMBER = 8  # bytes
TAG = 2 * NUMBER
PADDING = 16  # after a block: room for a last line end, and for reading its last bytes as words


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
        fields = line.split(self.delimiter, self.field)
        return fields[self.field - 1] if len(fields) >= self.field else b""


def packed(number: int) -> bytes:
    """Seven bits to a byte, with the top one set. So it sorts as bytes, and holds no line end."""
    return bytes(0x80 | number >> shift & 0x7F for shift in range(7 * (NUMBER - 1), -1, -7))


def unpacked(data: bytes) -> int:
    number = 0
    for byte in data:
        number = number << 7 | byte & 0x7F
    return number
