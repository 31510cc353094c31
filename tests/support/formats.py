"""Pictures in the formats and containers that Pillow alone does not write, and with tags."""

import io
import struct
import subprocess
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image, ImageDraw

from axdup.media.containers.boxes import boxes
from axdup.media.containers.spans import Span
from tests.support.helpers import need

pillow_heif.register_heif_opener()

CLIP = b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom\0\0\0\x10mdat12345678"


def saved(image: Image.Image, kind: str, **options: object) -> bytes:
    buffer = io.BytesIO()
    quick = {"AVIF": {"speed": 10}, "HEIF": {"enc_params": {"preset": "ultrafast"}}}.get(kind, {})
    image.save(buffer, kind, **quick, **options)
    return buffer.getvalue()


def exiftool(*arguments: str | Path) -> None:
    """It is slow to start, so several commands may be parted by "-execute"."""
    command = [need("exiftool"), *arguments, "-common_args", "-q", "-m", "-overwrite_original"]
    subprocess.run(command, check=True, capture_output=True)


def cut_out(image: Image.Image) -> Image.Image:
    mask = Image.new("L", image.size)
    width, height = image.size
    ImageDraw.Draw(mask).ellipse((width // 8, height // 10, width * 7 // 8, height * 9 // 10), 255)
    image = image.copy()
    image.putalpha(mask)
    return image


def flattened(image: Image.Image, ground: str) -> Image.Image:
    return Image.alpha_composite(Image.new("RGBA", image.size, ground), image).convert("RGB")


def tiff_of_12_bits(image: Image.Image) -> bytes:
    values = np.asarray(image).astype(np.uint32).reshape(-1, 2) * 4095 // 255
    pairs = (values[:, 0] << 12 | values[:, 1]).astype(">u4")
    pixels = pairs.view(np.uint8).reshape(-1, 4)[:, 1:].tobytes()
    samples = len(image.getbands())
    tags = {256: image.width, 257: image.height, 258: 12, 259: 1, 262: min(samples, 2), 273: 8}
    tags |= {277: samples, 278: image.height, 279: len(pixels)}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    directory = struct.pack("<H", len(tags)) + entries + bytes(4)
    return b"II*\0" + struct.pack("<I", 8 + len(pixels)) + pixels + directory


def boxed(kind: bytes, inner: bytes) -> bytes:
    return struct.pack(">I4s", 8 + len(inner), kind) + inner


def with_crop_box(avif: bytes, width: int, height: int) -> bytes:
    """Of an AVIF with one item, as Pillow writes it. The box is in the middle."""
    aperture = boxed(b"clap", struct.pack(">8I", width, 1, height, 1, 0, 1, 0, 1))

    def inside(data: bytes) -> list[tuple[bytes, bytes]]:
        return [(kind, inner.read()) for kind, inner in boxes(Span.whole(data))]

    def changed(kind: bytes, inner: bytes) -> bytes:
        if kind == b"meta":
            inner = inner[:4] + b"".join(changed(k, i) for k, i in inside(inner[4:]))
        elif kind == b"iloc":  # the pixels move by what is added
            offset = int.from_bytes(inner[-8:-4]) + len(aperture) + 1
            inner = inner[:-8] + offset.to_bytes(4) + inner[-4:]
        elif kind == b"iprp":
            listed, table = (part for _, part in inside(inner))
            essential = 0x80 | len(inside(listed)) + 1
            table = table[:10] + bytes([table[10] + 1]) + table[11:] + bytes([essential])
            inner = boxed(b"ipco", listed + aperture) + boxed(b"ipma", table)
        return boxed(kind, inner)

    return b"".join(changed(kind, inner) for kind, inner in inside(avif))
