"""JPEG XL, which Pillow does not read. The `jxl` extra decodes it."""

from typing import Any

from numpy.typing import NDArray

from axdup.media.containers.boxes import box
from axdup.media.containers.spans import Span

_BARE, _BOXED = b"\xff\x0a", b"\0\0\0\x0cJXL \r\n\x87\n"
_RATIOS = {1: (1, 1), 2: (12, 10), 3: (4, 3), 4: (3, 2), 5: (16, 9), 6: (5, 4), 7: (2, 1)}
_SIDE_BITS = 9, 13, 18, 30
_GREY, _SRGB_CURVE = 1, 13


def is_jxl(data: bytes) -> bool:
    return data.startswith((_BARE, _BOXED))


class _Header:
    """The first fields of a codestream, which are packed bit by bit."""

    def __init__(self, stream: bytes) -> None:
        self._bits = int.from_bytes(stream[2:32], "little")

    def take(self, count: int) -> int:
        self._bits, value = divmod(self._bits, 1 << count)
        return value

    def size(self) -> tuple[int, int]:
        def side() -> int:
            return 8 * (self.take(5) + 1) if is_small else self.take(_SIDE_BITS[self.take(2)]) + 1

        is_small = self.take(1)
        height, ratio = side(), _RATIOS.get(self.take(3))
        return height * ratio[0] // ratio[1] if ratio else side(), height

    def choice(self) -> int:
        if (way := self.take(2)) < 2:
            return way
        return 2 + self.take(4) if way == 2 else 18 + self.take(6)


def stated_size(data: bytes) -> tuple[int, int]:
    """From the header, so that a picture that is too large is never decoded."""
    file = Span.whole(data)
    boxed = box(file, b"jxlc").read(0, 32) or box(file, b"jxlp").read(4, 32)
    return _Header(data if data.startswith(_BARE) else boxed).size()


def is_plain(stream: bytes) -> bool:
    """Whether it is one still picture in sRGB, with no further channel but a plain alpha."""
    header = _Header(stream)
    header.size()
    if header.take(1):  # all is as by default
        return True
    if header.take(1) and header.take(6) >> 3:  # after its turn: a second size, preview, animation
        return False
    if header.take(1):  # floating point
        return False
    header.take(7 if header.take(2) == 3 else 1)  # the bits of a sample, and of a buffer
    if (channels := header.take(2)) > 1 or (channels and not header.take(1)):
        return False
    header.take(1)  # whether it is coded in XYB
    if header.take(1):  # the colours are as by default
        return True
    if header.take(1):  # a profile
        return False
    space, white = header.choice(), header.choice()
    primaries = 1 if space == _GREY else header.choice()
    is_srgb = space <= _GREY and white == primaries == 1
    return is_srgb and not header.take(1) and header.choice() == _SRGB_CURVE


def needs_last_byte(stream: bytes) -> bool:
    """Only the decoder knows where a codestream ends."""
    try:
        frames(stream[:-1])
    except RuntimeError:
        return True
    return False


def frames(data: bytes) -> NDArray[Any]:
    """Upright and at full depth: frames, rows, columns, channels."""
    import imagecodecs

    pixels: NDArray[Any] = imagecodecs.jpegxl_decode(data, numthreads=1)
    if pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] > 4):  # grey
        pixels = pixels[..., None]
    return pixels if pixels.ndim == 4 else pixels[None]
