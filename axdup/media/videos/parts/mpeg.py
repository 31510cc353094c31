"""The pieces of MPEG's transport streams (MTS) and program streams (MPG, MOD and VOB)."""

from collections.abc import Iterator

import numpy as np

from axdup.media.containers.spans import Span
from axdup.media.metadata import how_written
from axdup.media.videos.open_video import opened
from axdup.media.videos.parts import pieces
from axdup.media.videos.parts.pieces import Piece, of_chunks, unless_blank

_SYNC, _PACKET = 0x47, 188
_AT_ONCE = 1024  # packets
_LISTS_OF_STREAMS = 0, 2  # the numbers of those tables
_START = b"\0\0\1"
_END, _PACK, _PADDING, _PRIVATE = 0xB9, 0xBA, 0xBE, 0xBF


def transport_pieces(file: Span) -> Iterator[Piece]:
    """FFmpeg reads the packets of streams. Tables count once, however often they come."""
    with opened(file.file) as container:
        read = [stream.id for stream in container.streams]
    # A camcorder puts a time before each packet.
    size = _PACKET if set(file.read(0, 4 * _PACKET)[::_PACKET]) == {_SYNC} else _PACKET + 4
    place, tables = 0, dict[bytes, None]()
    while len(data := file.read(place, _AT_ONCE * size)) >= size:
        packets = np.frombuffer(data, np.uint8, len(data) // size * size).reshape(-1, size)
        packets = packets[:, -_PACKET:]
        packets = packets[: np.append(packets[:, 0] == _SYNC, False).argmin()]
        if not len(packets):
            break
        place += len(packets) * size
        numbers = (packets[:, 1].astype(int) & 31) << 8 | packets[:, 2]
        for packet in map(bytes, packets[~np.isin(numbers, read)]):
            content = packet[5 + packet[4] if packet[3] & 0x20 else 4 :].rstrip(b"\xff")
            is_first = packet[1] & 0x40 and len(content) > 1
            is_list = is_first and content[1] in _LISTS_OF_STREAMS
            if not is_list and not how_written.VIDEO_TABLES.fullmatch(content):
                tables[content] = None
    yield from of_chunks("tables of a broadcast or a camcorder", tables)
    yield from unless_blank(pieces.AFTER_THE_END, file.part(place))


def program_pieces(file: Span) -> Iterator[Piece]:
    place, others = 0, list[Span]()
    while (head := file.read(place, 14))[:3] == _START and len(head) > 3 and head[3] >= _END:
        if head[3] == _END:
            size = 4
        elif head[3] == _PACK:
            size = 14 + (head[-1] & 7) if head[4:5] >= b"\x40" else 12  # in MPEG-2, or MPEG-1
        else:
            size = 6 + int.from_bytes(head[4:6])
            if head[3] in (_PADDING, _PRIVATE) or head[3] >= 0xF0:  # neither sound nor picture
                others.append(file.part(place + 7, size - 7))
        place += size
        gap = file.read(place, 64)  # a Video CD has zeros between its packs
        place += max(0, len(gap) - len(gap.lstrip(b"\0")) - 2)
    yield from unless_blank(pieces.BETWEEN_PACKETS, *others)
    yield from unless_blank(pieces.AFTER_THE_END, file.part(place))
