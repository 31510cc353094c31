"""JPEG XL, which Pillow does not read. The `jxl` extra decodes it."""

from typing import Any

from numpy.typing import NDArray

from axdup.media.boxes import box, boxes

_BARE, _BOXED = b"\xff\x0a", b"\0\0\0\x0cJXL \r\n\x87\n"
_RATIOS = {1: (1, 1), 2: (12, 10), 3: (4, 3), 4: (3, 2), 5: (16, 9), 6: (5, 4), 7: (2, 1)}


def is_jxl(data: bytes) -> bool:
    return data.startswith((_BARE, _BOXED))


def stated_size(data: bytes) -> tuple[int, int]:
    """From the header, so that a picture that is too large is never decoded."""
    stream = data if data.startswith(_BARE) else box(data, b"jxlc") or box(data, b"jxlp")[4:]
    bits = int.from_bytes(stream[2:16], "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, value = divmod(bits, 1 << count)
        return value

    def side() -> int:
        return 8 * (take(5) + 1) if is_small else take((9, 13, 18, 30)[take(2)]) + 1

    is_small = take(1)
    height, ratio = side(), _RATIOS.get(take(3))
    return height * ratio[0] // ratio[1] if ratio else side(), height


def frames(data: bytes) -> NDArray[Any]:
    """Upright and at full depth: frames, rows, columns, channels."""
    import imagecodecs

    pixels: NDArray[Any] = imagecodecs.jpegxl_decode(data, numthreads=1)
    if pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] > 4):  # grey
        pixels = pixels[..., None]
    return pixels if pixels.ndim == 4 else pixels[None]


def tag_blocks(data: bytes) -> dict[str, bytes]:
    """By the names that Pillow gives them."""
    import imagecodecs

    found = {}
    for kind, inner in boxes(data if data.startswith(_BOXED) else b""):
        if kind == b"brob":
            kind, inner = bytes(inner[:4]), memoryview(imagecodecs.brotli_decode(bytes(inner[4:])))
        if kind == b"Exif":
            found["exif"] = bytes(inner[4 + int.from_bytes(inner[:4]) :])
        elif kind == b"xml ":
            found["xmp"] = bytes(inner)
    return found
