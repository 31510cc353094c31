"""Compare a version with its keeper, at the version's full resolution.

It must have the keeper's pixels, or show that it descends from the keeper, and not the keeper
from it. Raise FINDING_DERIVATION when an answer changes.
"""

import io
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageCms

from axdup.media.pictures.compare_quality import compare_quality
from axdup.media.pictures.decode import UPRIGHT, Decoded, decode, exif_of, open_image
from axdup.media.pictures.jpeg_blocks import channels_of, jpeg_channels
from axdup.media.pictures.pixel_digest import pixel_digest
from axdup.media.pictures.remake_version import Recolour, descent
from axdup.media.pictures.strip import WHOLE, strip_of
from axdup.model.pictures import Flaw, Strip, UndecodableError
from axdup.model.rule import Finding

MAX_PIXELS = 120_000_000  # of a version, since several pictures of its size are held at once

_LEAST_SIDE = 16
_ROUNDING = 1.5  # pixels by which a side may be off after scaling
_UNKNOWN_STEP = 14  # for the lossy formats that do not tell theirs; as JPEG's at quality 50
_LOSSLESS = ("PNG", "TIFF", "BMP", "PSD")
# What turns an upright picture back to the way it is stored, by its EXIF orientation.
_AS_STORED = {**UPRIGHT, 6: UPRIGHT[8], 8: UPRIGHT[6]}


class _Picture(NamedTuple):
    image: Image.Image  # upright and RGB
    format: str
    frames: int
    orientation: int | None
    profile: bytes  # ICC; empty stands for sRGB
    step: float  # of quantisation, in the coarse detail
    data: bytes  # the file
    strip: Strip


def compare(version: bytes, version_name: str, keeper: bytes, keeper_name: str) -> Finding:
    ours, theirs = _load(version, version_name), _load(keeper, keeper_name)
    if not (ours and theirs):
        return Finding.RAW
    if ours.image.width * ours.image.height > MAX_PIXELS:
        raise UndecodableError(f"Over the limit of {MAX_PIXELS // 10**6} megapixels for that")
    if _look_equal(ours.image, theirs.image) and _have_equal_pixels(version, keeper):
        is_shown_alike = _keeps_colours(ours, theirs) or _is_derived(ours, theirs)
        return Finding.SAME_PIXELS if is_shown_alike else Finding.TONE
    if ours.frames > 1 or theirs.frames > 1:
        return Finding.FRAMES
    # With its tags, a version may have lost the one that turned it upright.
    if ours.orientation is None and theirs.orientation in _AS_STORED:
        image = theirs.image.transpose(_AS_STORED[theirs.orientation])
        stored = theirs._replace(image=image, orientation=None)
        if _is_derived(ours, stored):
            turned = Decoded(stored.image, *stored.image.size, stored.format, 1, exif=False)
            return _direction(ours, stored._replace(strip=strip_of(turned, keeper)))
    finding = _finding(ours, theirs)
    if finding is Finding.DERIVED:
        return _direction(ours, theirs)
    if finding in (Finding.SPOT, Finding.DETAILS, Finding.SHARPNESS):  # there may be a truer reason
        flaw = compare_quality(ours.strip, theirs.strip).other
        if flaw is Flaw.ENLARGED or (flaw is Flaw.RESAVED and theirs.step < ours.step):
            return Finding.SOURCE
    return finding


def _direction(ours: _Picture, theirs: _Picture) -> Finding:
    """They show the same, but the keeper may be the one that was made from the other."""
    our_flaw, their_flaw, *_ = compare_quality(ours.strip, theirs.strip)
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
        orientation=exif_of(header).get(ExifTags.Base.Orientation),
        profile=profile if profile[16:20] == b"RGB " else b"",
        step=_step(header),
        data=data,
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
    return theirs.step > 0 and len(ours.data) > len(theirs.data)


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
    return _descent(ours, theirs)


def _descent(ours: _Picture, theirs: _Picture) -> Finding:
    def as_ours(image: Image.Image) -> Image.Image:
        """A JPEG's blocks lie as it is stored."""
        is_turned = ours.format == "JPEG" and ours.orientation in _AS_STORED
        return image.transpose(_AS_STORED[ours.orientation or 0]) if is_turned else image

    planes = (
        np.asarray(as_ours(plane)) for plane in _planes(theirs) if _keeps_colours(ours, theirs)
    )
    version, keeper = as_ours(ours.image), as_ours(theirs.image)
    return descent(version, ours.data, keeper, planes, _recolourings(ours, theirs))


def _planes(picture: _Picture) -> Iterator[Image.Image]:
    """Its Y, Cb and Cr as the file holds them, but upright."""
    stored = jpeg_channels(picture.data)
    for channel in stored or channels_of(picture.image):
        plane = Image.fromarray(np.asarray(channel.plane, np.float32))
        is_turned = stored and picture.orientation in UPRIGHT
        yield plane.transpose(UPRIGHT[picture.orientation or 0]) if is_turned else plane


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


def _keeps_colours(ours: _Picture, theirs: _Picture) -> bool:
    """A version with no profile may have been converted to sRGB, or may just have lost it."""
    return ours.profile in (b"", theirs.profile)


def _recolourings(ours: _Picture, theirs: _Picture) -> Iterator[Recolour]:
    if _keeps_colours(ours, theirs):
        yield lambda image: image
    if ours.profile != theirs.profile:
        try:
            profiles = _opened(theirs.profile), _opened(ours.profile)
            conversion = ImageCms.buildTransform(*profiles, "RGB", "RGB")
        except (ImageCms.PyCMSError, OSError):
            return  # a broken profile; what it would show is not known
        yield conversion.apply


def _opened(profile: bytes) -> ImageCms.ImageCmsProfile:
    return ImageCms.ImageCmsProfile(
        io.BytesIO(profile) if profile else ImageCms.createProfile("sRGB")
    )
