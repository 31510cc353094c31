"""The formats that are a header and then pixels: BMP and Photoshop's PSD."""

import struct

from axdup.media.containers.photoshop import psd_sections
from axdup.media.containers.spans import Span
from axdup.media.metadata.tag_blocks import Block, Kind
from axdup.media.parts.inventory import Inventory
from axdup.media.parts.nested_blocks import add_block

_UNCOMPRESSED, _BIT_FIELDS = 0, 3
_WITH_COLOUR_SPACE, _WITH_PROFILE = 108, 124  # sizes of a BMP's header
_PSD_CHANNELS = {3: 3, 4: 4, 9: 3}  # of RGB, CMYK and Lab. The other modes have one
_PSD_INDEXED = 2


def take_apart_bmp(data: bytes, found: Inventory) -> None:
    start, header, width, height, _, bits, method, size = struct.unpack_from("<IIiiHHII", data, 10)
    if header < 40:
        raise ValueError("The header is that of OS/2")
    if method in (_UNCOMPRESSED, _BIT_FIELDS):
        size = (width * bits + 31) // 32 * 4 * abs(height)
    colours = int.from_bytes(data[46:50], "little") or (1 << bits if bits <= 8 else 0)
    masks = 12 if method == _BIT_FIELDS and header == 40 else 0
    used = [(0, 14 + header + masks + 4 * colours), (start, start + size)]
    space = data[70:74][::-1] if header >= _WITH_COLOUR_SPACE else b"sRGB"
    if space == b"MBED" and header >= _WITH_PROFILE:
        offset, length = struct.unpack_from("<II", data, 126)
        found.add_profile(data[14 + offset : 14 + offset + length])
        used.append((14 + offset, 14 + offset + length))
    elif space not in (b"sRGB", b"Win "):
        found.add_unless_padding("colour space", data[70:122])
    found.add_trailer(data[found.add_unused(data, used, "the file") :])


def take_apart_psd(data: bytes, found: Inventory) -> None:
    channels, height, width, bits, mode = struct.unpack_from(">HIIHH", data, 12)
    colours, resources, layers, pixels = psd_sections(Span.whole(data))
    if mode != _PSD_INDEXED:  # whose palette is judged with the pixels
        found.add_unless_padding("Photoshop's inks", colours.read())
    add_block(Block(Kind.PHOTOSHOP, resources), found)
    found.add_unless_padding("layers", layers.read())
    place, rows = pixels.start, channels * height
    if int.from_bytes(data[place : place + 2]) == _UNCOMPRESSED:
        end = place + 2 + rows * ((width * bits + 7) // 8)
    else:
        end = place + 2 + 2 * rows + sum(struct.unpack_from(f">{rows}H", data, place + 2))
    if channels > _PSD_CHANNELS.get(mode, 1):
        found.add("further channels", data[place:end])
    found.add_trailer(data[end:])
