"""What a camera says of how it took a picture, by which bursts and brackets are told."""

from PIL.ExifTags import Base

from axdup.media.containers.spans import Span
from axdup.media.containers.tiff import Directory
from axdup.media.metadata import exif, xmp
from axdup.model.assets import Capture

_AUTO_BRACKET = 2  # an ExposureMode
_APPLE = b"Apple iOS\0"  # how its maker note starts
_APPLE_DIRECTORY, _APPLE_BURST = 14, 11
_GOOGLE_BURSTS = (
    "http://ns.google.com/photos/1.0/camera/:BurstID",
    "http://ns.google.com/photos/1.0/creations/:CameraBurstID",
)


def capture_in_exif(shot: Directory) -> Capture:
    def number(tag: int) -> float | None:
        return exif.numbers(shot, tag)[0] if tag in shot.entries else None

    return Capture(
        serial=exif.text(shot, Base.BodySerialNumber),
        burst=_apple_burst(shot.raw(Base.MakerNote)),
        is_bracketed=number(Base.ExposureMode) == _AUTO_BRACKET,
        bias=number(Base.ExposureBiasValue),
        distance=number(Base.SubjectDistance),
    )


def _apple_burst(note: bytes) -> str:
    if not note.startswith(_APPLE):
        return ""
    return exif.text(Directory(Span.whole(note), ">", _APPLE_DIRECTORY), _APPLE_BURST)


def burst_in_xmp(found: xmp.Properties) -> str:
    return next(filter(None, (xmp.text(found, name) for name in _GOOGLE_BURSTS)), "")
