"""RAW files with an embedded preview, as cameras write them."""

import struct

import numpy as np

_BYTE, _SHORT, _LONG = 1, 3, 4
_RGB, _LINEAR_RAW = 2, 34892
_ROOM = 256  # bytes for each directory


def dng_with_preview(image, preview):
    shown = preview.tobytes()
    sensed = ((np.asarray(image) / 255) ** 2.2 * 65535).astype("<u2").tobytes()
    second, data = 8 + _ROOM, 8 + 2 * _ROOM
    more = [(330, _LONG, 1, second), (50706, _BYTE, 4, 0x0401)]
    return b"".join(
        [
            b"II*\0" + struct.pack("<I", 8),
            _directory(preview.size, 8, _RGB, data, len(shown), more),
            _directory(image.size, 16, _LINEAR_RAW, data + len(shown), len(sensed), []),
            shown,
            sensed,
        ]
    )


def _directory(size, bits, colours, start, length, more):
    longs = {
        254: colours == _RGB,
        256: size[0],
        257: size[1],
        273: start,
        278: size[1],
        279: length,
    }
    shorts = {258: bits, 259: 1, 262: colours, 277: 3}
    entries = [(tag, _LONG, 1, value) for tag, value in longs.items()]
    entries += [(tag, _SHORT, 1, value) for tag, value in shorts.items()] + more
    packed = b"".join(struct.pack("<HHII", *entry) for entry in sorted(entries))
    return (struct.pack("<H", len(entries)) + packed).ljust(_ROOM, b"\0")
