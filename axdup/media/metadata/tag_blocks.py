"""Where each format keeps its EXIF, IPTC and XMP."""

import io
from collections.abc import Iterator
from typing import NamedTuple

from PIL import ExifTags, Image
from PIL.JpegImagePlugin import JpegImageFile
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from axdup.media.containers.boxes import box, boxes
from axdup.media.metadata.exif import Exif, directories
from axdup.media.pictures.decode import open_image

_PHOTOSHOP_IPTC, _PHOTOSHOP_EXIF, _PHOTOSHOP_XMP = 0x404, 0x422, 0x424
_TIFF_IPTC = 33723
XMP_SEGMENT = b"http://ns.adobe.com/xap/1.0/\0"
XMP_EXTENSION = b"http://ns.adobe.com/xmp/extension/\0"
_CANON_TAGS = bytes.fromhex("85c0b687820f11e08111f4ce462b6a48")
ADOBE_XMP = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
JP2_EXIF = b"JpgTiffExif->JP2"


class Blocks(NamedTuple):
    exif: bytes | Exif = b""
    iptc: bytes = b""
    xmp: tuple[bytes, ...] = ()


def of_image(image: Image.Image, data: bytes) -> Blocks:
    info = image.info
    if isinstance(image, JpegImageFile):
        iptc = info.get("photoshop", {}).get(_PHOTOSHOP_IPTC, b"")
        return Blocks(info.get("exif", b""), iptc, tuple(_jpeg_packets(image)))
    if image.format == "PNG":
        return _of_png(data)
    if image.format == "TIFF":
        return _of_tiff(data)
    if image.format == "PSD":
        found = {number: block for number, _, block in getattr(image, "resources", ())}
        exif, iptc = found.get(_PHOTOSHOP_EXIF, b""), found.get(_PHOTOSHOP_IPTC, b"")
        return Blocks(exif, iptc, (found.get(_PHOTOSHOP_XMP, b""),))
    if image.format in ("GIF", "JPEG2000"):
        return Blocks(_uuid_box(data, JP2_EXIF), xmp=(_loose_packet(data),))
    return Blocks(info.get("exif") or b"", xmp=(info.get("xmp") or b"",))


def of_raw(data: bytes) -> Blocks | None:
    """None for a layout that we do not know."""
    if data.startswith(b"FUJIFILM"):  # its preview has the tags
        preview = fuji_preview(data)
        return of_image(open_image(preview), preview)
    if canon := canon_boxes(data):
        parts = (directories(bytes(box(canon, name))).main for name in (b"CMT1", b"CMT2", b"CMT4"))
        return Blocks(Exif(*parts), xmp=(_uuid_box(data, ADOBE_XMP),))
    data = as_tiff(data)
    return _of_tiff(data) if data[:4] in (b"II*\0", b"MM\0*") else None


def fuji_preview(data: bytes) -> bytes:
    start, size = int.from_bytes(data[84:88]), int.from_bytes(data[88:92])
    return data[start : start + size]


def canon_boxes(data: bytes) -> bytes:
    """Those in which a CR3 file has its tags."""
    return _uuid_box(box(data, b"moov"), _CANON_TAGS) if data[4:12] == b"ftypcrx " else b""


def as_tiff(data: bytes) -> bytes:
    """Olympus and Panasonic change TIFF's signature."""
    return b"II*\0" + data[4:] if data[:4] in (b"IIRO", b"IIRS", b"IIU\0") else data


def _jpeg_packets(image: JpegImageFile) -> Iterator[bytes]:
    """What does not fit one segment is a second packet, cut into parts that have an offset."""
    parts = {}
    for _, segment in image.applist:
        if segment.startswith(XMP_SEGMENT):
            yield segment.removeprefix(XMP_SEGMENT)
        elif segment.startswith(XMP_EXTENSION):
            part = segment.removeprefix(XMP_EXTENSION)
            parts[part[36:40]] = part[40:]
    yield b"".join(part for _, part in sorted(parts.items()))


def _of_png(data: bytes) -> Blocks:
    """Pillow sees what follows the pixels only by decoding them, so it gets the file without."""
    chunks, start = [data[:8]], 8
    while start + 12 <= len(data) and (kind := data[start + 4 : start + 8]) != b"IEND":
        end = start + 12 + int.from_bytes(data[start : start + 4])
        if kind in (b"IHDR", b"eXIf", b"tEXt", b"zTXt", b"iTXt"):
            chunks.append(data[start:end])
        start = end
    info = open_image(b"".join(chunks) + b"\0\0\0\0IDAT").info

    def profile(name: str) -> bytes:
        """As ImageMagick writes it: three lines of header, and then hexadecimal."""
        return bytes.fromhex("".join(info.get(f"Raw profile type {name}", "").split("\n")[3:]))

    exif = info.get("exif") or profile("exif") or profile("APP1")
    return Blocks(exif, profile("iptc"), (info.get("xmp") or profile("xmp"),))


def _of_tiff(data: bytes) -> Blocks:
    exif = directories(data)
    xmp = exif.main.get(ExifTags.Base.XMLPacket, b"")
    if isinstance(xmp, str):
        xmp = xmp.encode("latin-1", "replace")
    packets = (xmp,) if isinstance(xmp, bytes) else ()
    return Blocks(exif, _tiff_iptc(data) if _TIFF_IPTC in exif.main else b"", packets)


def _tiff_iptc(data: bytes) -> bytes:
    """Photoshop declares its bytes to be numbers, so Pillow's own IPTC reader does this too."""
    directory, file = ImageFileDirectory_v2(data[:8]), io.BytesIO(data)
    file.seek(directory.next)
    directory.load(file)
    return directory._tagdata[_TIFF_IPTC]


def _uuid_box(data: bytes | memoryview, uuid: bytes) -> bytes:
    found = (inner for kind, inner in boxes(data) if kind == b"uuid" and inner[:16] == uuid)
    return bytes(next(found, b"")[16:])


def _loose_packet(data: bytes) -> bytes:
    start, end = data.find(b"<x:xmpmeta"), data.find(b"</x:xmpmeta>")
    return data[start:end] + b"</x:xmpmeta>" if 0 <= start < end else b""
