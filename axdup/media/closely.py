"""Compare a version with its keeper, at the version's full resolution.

The keeper is shrunk as the version might have been. What differs then must be no more than the
version's own compression explains. Raise FINDING_DERIVATION when an answer changes.
"""

import io
import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageCms

from axdup.media import residue
from axdup.media.decode import Decoded, UndecodableError, decode, open_image
from axdup.media.lineage import lineage
from axdup.media.pixels import pixel_digest
from axdup.media.strip import WHOLE, strip_of
from axdup.model.lineage import Flaw, Strip
from axdup.model.rule import Finding

MAX_PIXELS = 120_000_000  # of a version, since several pictures of its size are held at once

_LEAST_SIDE = 16
_ROUNDING = 1.5  # pixels by which a side may be off after scaling
_SHARPEST, _SOFTEST = -0.2, 0.6  # the blur that resampling and compression can add, as a variance
_LUMA_SPOT = 0.85  # a blink in a small, poor JPEG can come just under 1
_UNKNOWN_STEP = 14  # for the lossy formats that do not tell theirs; as JPEG's at quality 50
_LOSSLESS = ("PNG", "TIFF", "BMP", "PSD")
# What turns an upright picture back to the way it is stored, by its EXIF orientation.
_AS_STORED = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


class _Picture(NamedTuple):
    image: Image.Image  # upright and RGB
    format: str
    frames: int
    orientation: int | None
    profile: bytes  # ICC; empty stands for sRGB
    step: float  # of quantisation, in the coarse detail
    length: int  # of the file
    strip: Strip


def compare(version: bytes, version_name: str, keeper: bytes, keeper_name: str) -> Finding:
    ours, theirs = _load(version, version_name), _load(keeper, keeper_name)
    if not (ours and theirs):
        return Finding.RAW
    if ours.image.width * ours.image.height > MAX_PIXELS:
        raise UndecodableError(f"Over the limit of {MAX_PIXELS // 10**6} megapixels for that")
    if _look_equal(ours.image, theirs.image) and _have_equal_pixels(version, keeper):
        is_shown_alike = ours.profile in (b"", theirs.profile) or _is_derived(ours, theirs)
        return Finding.SAME_PIXELS if is_shown_alike else Finding.TONE
    if ours.frames > 1 or theirs.frames > 1:
        return Finding.FRAMES
    # With its tags, a version may have lost the one that turned it upright.
    if ours.orientation is None and theirs.orientation in _AS_STORED:
        stored = theirs._replace(image=theirs.image.transpose(_AS_STORED[theirs.orientation]))
        if _is_derived(ours, stored):
            turned = Decoded(stored.image, *stored.image.size, stored.format, 1, exif=False)
            return _direction(ours, stored._replace(strip=strip_of(turned, keeper)))
    finding = _finding(ours, theirs)
    return _direction(ours, theirs) if finding is Finding.DERIVED else finding


def _direction(ours: _Picture, theirs: _Picture) -> Finding:
    """They show the same, but the keeper may be the one that was made from the other."""
    our_flaw, their_flaw, _ = lineage(ours.strip, theirs.strip)
    if their_flaw in (Flaw.ENLARGED, Flaw.RESAVED):
        return Finding.SOURCE
    if their_flaw in (Flaw.CRUSHED, Flaw.COMPRESSED):
        return Finding.LESS_COMPRESSED
    # A hint is enough against a WebP or HEIC, which may be a JPEG's conversion and yet larger.
    may_be_converted = ours.format == "JPEG" != theirs.format and theirs.step > 0
    if may_be_converted and their_flaw in (Flaw.SOFTER, Flaw.RECODED):
        return Finding.SOURCE
    is_shown_lesser = our_flaw in (Flaw.RESAVED, Flaw.COMPRESSED, Flaw.CRUSHED)
    if _is_less_compressed(ours, theirs) and not is_shown_lesser:
        return Finding.LESS_COMPRESSED
    return Finding.DERIVED


def _load(data: bytes, name: str) -> _Picture | None:
    """None for a RAW file."""
    decoded = decode(data, name, WHOLE)
    if decoded.format == "RAW":
        return None
    header = open_image(data)
    profile = header.info.get("icc_profile") or b""
    return _Picture(
        image=decoded.image,
        format=decoded.format,
        frames=decoded.frames,
        orientation=header.getexif().get(ExifTags.Base.Orientation),
        profile=profile if profile[16:20] == b"RGB " else b"",
        step=_step(header),
        length=len(data),
        strip=strip_of(decoded, data),
    )


def _step(header: Image.Image) -> float:
    if table := getattr(header, "quantization", {}).get(0):
        return float(np.reshape(table, (8, 8))[:3, :3].mean())
    return 0 if header.format in _LOSSLESS else _UNKNOWN_STEP


def _look_equal(one: Image.Image, other: Image.Image) -> bool:
    """It spares most pairs the second decode that `pixel_digest` costs."""
    return one.size == other.size and one.histogram() == other.histogram()


def _have_equal_pixels(version: bytes, keeper: bytes) -> bool:
    ours = pixel_digest(version)
    return bool(ours) and ours == pixel_digest(keeper)


def _is_less_compressed(ours: _Picture, theirs: _Picture) -> bool:
    if ours.image.size != theirs.image.size:
        return False
    if ours.format == theirs.format == "JPEG":
        return ours.step < theirs.step
    return theirs.step > 0 and ours.length > theirs.length


def _is_derived(ours: _Picture, theirs: _Picture) -> bool:
    return _finding(ours, theirs) is Finding.DERIVED


def _finding(ours: _Picture, theirs: _Picture) -> Finding:
    (width, height), (full_width, full_height) = ours.image.size, theirs.image.size
    if width * height > full_width * full_height:
        return Finding.LARGER
    if not _has_shape_of(ours.image.size, theirs.image.size):
        is_on_its_side = _has_shape_of((height, width), theirs.image.size)
        return Finding.TURNED if is_on_its_side else Finding.SHAPE
    if width > full_width or height > full_height:
        return Finding.LARGER
    if min(width, height) < _LEAST_SIDE:
        return Finding.TINY
    if seen := _seen_at_a_glance(ours.image, theirs.image):
        return seen
    first, least_noise = None, math.inf
    for shrunk in _shrunk(theirs.image, ours.image.size):
        to_beat = least_noise  # the noise of a filter that fits worse could hide an edit
        for reference in _in_colours_of(ours, shrunk, theirs.profile):
            planes = residue.planes(ours.image, reference)
            finding, noise = _weigh(planes, ours.step), residue.noise(planes[0])
            if finding is Finding.DERIVED and noise < to_beat:
                return finding
            first, least_noise = first or finding, min(least_noise, noise)
        if first not in (Finding.SPOT, Finding.DETAILS):  # which no other filter would mend
            break
    return first or Finding.DETAILS


def _has_shape_of(size: tuple[int, int], full: tuple[int, int]) -> bool:
    (short, full_short), (long, full_long) = sorted(
        zip(size, full, strict=True), key=lambda p: p[1]
    )
    return abs(short - full_short * long / full_long) <= _ROUNDING


def _seen_at_a_glance(version: Image.Image, keeper: Image.Image) -> Finding | None:
    ours, theirs = (
        np.asarray(image.resize((16, 16), Image.Resampling.BOX), np.float32)
        for image in (version, keeper)
    )
    turned = theirs[::-1], theirs[:, ::-1], theirs[::-1, ::-1]
    if 4 * min(np.abs(ours - other).mean() for other in turned) < np.abs(ours - theirs).mean() - 1:
        return Finding.TURNED
    duller, brighter = sorted(np.ptp(pixels, axis=2).mean() for pixels in (ours, theirs))
    return Finding.COLOUR if duller < 0.25 and brighter > 2 else None


def _shrunk(image: Image.Image, size: tuple[int, int]) -> Iterator[Image.Image]:
    """All smooth filters come near the first. The others leave jagged edges of their own."""
    if image.size == size:
        yield image
        return
    yield image.resize(size, Image.Resampling.LANCZOS)
    yield Image.fromarray(cv2.resize(np.asarray(image), size, interpolation=cv2.INTER_LINEAR))
    yield image.resize(size, Image.Resampling.BOX)
    yield image.resize(size, Image.Resampling.NEAREST)


def _in_colours_of(ours: _Picture, image: Image.Image, profile: bytes) -> Iterator[Image.Image]:
    """A version with no profile may have been converted to sRGB, or may just have lost it."""
    if ours.profile in (b"", profile):
        yield image
    if ours.profile != profile:
        try:
            converted = ImageCms.profileToProfile(image, _opened(profile), _opened(ours.profile))
        except (ImageCms.PyCMSError, OSError):
            return  # a broken profile; what it would show is not known
        assert converted
        yield converted


def _opened(profile: bytes) -> ImageCms.ImageCmsProfile:
    return ImageCms.ImageCmsProfile(
        io.BytesIO(profile) if profile else ImageCms.createProfile("sRGB")
    )


def _weigh(planes: list[residue.Plane], step: float) -> Finding:
    """The limits are in levels of 255, and were tuned on the photos that bench/rule.py skips."""
    luma, *chroma = planes
    stands_out = (
        residue.spot(luma, 2.5 + 0.4 * step, ceiling=12 + 0.5 * min(step, 30)) > _LUMA_SPOT
        or any(residue.spot(plane, 2 + 0.1 * step, ceiling=20) > 1 for plane in chroma)
        or any(residue.patch(plane) > 1 for plane in planes)
    )
    is_noisy = residue.noise(luma) > 1.5 + 0.22 * step
    colour_change = math.hypot(*map(residue.tone_change, chroma))
    # Any of these keeps it. Their order only chooses the truest words.
    if stands_out and all(residue.usual_shift(plane) < 1 for plane in planes):
        return Finding.SPOT
    if is_noisy and luma.softening > _SOFTEST:
        return Finding.DETAILS
    if luma.softening < 3 * _SHARPEST:
        return Finding.SHARPNESS
    if residue.tone_change(luma) > 0.6 + 0.02 * step or colour_change > 0.7 + 0.025 * step:
        return Finding.TONE
    if not _SHARPEST < luma.softening < _SOFTEST:
        return Finding.SHARPNESS
    if is_noisy:
        return Finding.DETAILS
    return Finding.SPOT if stands_out else Finding.DERIVED
