"""Each tag of an EXIF directory, in the form that the standard (CIPA DC-010) gives it in XMP."""

import re
from collections.abc import Iterator
from fractions import Fraction

from PIL import ExifTags
from PIL.ExifTags import GPS

from axdup.media.containers.tiff import Value
from axdup.media.metadata import how_written, values
from axdup.media.metadata.exif import TIMES
from axdup.media.metadata.properties import Named, made
from axdup.media.metadata.safe_xml import Element
from axdup.media.parts.inventory import Inventory, words_in

_HOW_WRITTEN = {
    "main": how_written.EXIF_TAGS,
    "GPS": how_written.GPS_TAGS,
    "interoperability": how_written.INTEROPERABILITY_TAGS,
}
_UNDER_OWN_NAME = {
    "tiff": "Make Model",
    "exif": """ExposureTime FNumber ExposureProgram SpectralSensitivity ShutterSpeedValue
        ApertureValue BrightnessValue ExposureBiasValue MaxApertureValue SubjectDistance
        MeteringMode LightSource FocalLength SubjectArea FlashEnergy FocalPlaneXResolution
        FocalPlaneYResolution FocalPlaneResolutionUnit SubjectLocation ExposureIndex SensingMethod
        FileSource SceneType CustomRendered ExposureMode WhiteBalance DigitalZoomRatio
        FocalLengthIn35mmFilm SceneCaptureType GainControl Contrast Saturation Sharpness
        SubjectDistanceRange ImageUniqueID RelatedSoundFile""",
    "exifEX": """Gamma SensitivityType StandardOutputSensitivity RecommendedExposureIndex ISOSpeed
        ISOSpeedLatitudeyyy ISOSpeedLatitudezzz CameraOwnerName BodySerialNumber LensSpecification
        LensMake LensModel LensSerialNumber Humidity Pressure WaterDepth Acceleration
        CameraElevationAngle CompositeImage""",
}
# A property, and the kind of list that it is, if any.
_FORMS = {
    name: (f"{prefix}:{name}", "")
    for prefix, names in _UNDER_OWN_NAME.items()
    for name in names.split()
} | {
    "Artist": ("dc:creator", "Seq"),
    "Copyright": ("dc:rights", "Alt"),
    "ImageDescription": ("dc:description", "Alt"),
    "UserComment": ("exif:UserComment", "Alt"),
    "ISOSpeedRatings": ("exif:ISOSpeedRatings", "Seq"),
    "AmbientTemperature": ("exifEX:Temperature", ""),
    "Rating": ("xmp:Rating", ""),
    "RatingPercent": ("MicrosoftPhoto:Rating", ""),
    "XPTitle": ("dc:title", "Alt"),
    "XPComment": ("exif:UserComment", "Alt"),
    "XPAuthor": ("dc:creator", "Seq"),
    "XPKeywords": ("dc:subject", "Bag"),
}
_WORDS = {"Artist": "Artist", "UserComment": "UserComment", "XPComment": "Windows comment"}
_WITH_ENCODING = "UserComment", "GPSProcessingMethod", "GPSAreaInformation"
_ONE_BYTE = "FileSource", "SceneType", "GPSAltitudeRef"
_COORDINATES = GPS.GPSLatitude, GPS.GPSLongitude, GPS.GPSDestLatitude, GPS.GPSDestLongitude
_CALLED = {338: "further channels", 37724: "layers"}


def add_directory(kind: str, tags: dict[int, Value], found: Inventory) -> None:
    left = {n: value for n, value in tags.items() if not _says_how_written(kind, n, value)}
    block = [(element, "") for element in (_position(left) if kind == "GPS" else _times(left))]
    for number, value in left.items():
        name = name_of(kind, number)
        texts = _texts(name, value)
        if texts == []:
            continue
        if texts and (named := _in_xmp(name, texts, found.tags.caption)):
            block.append(named)
        else:
            found.add(name, texts[0] if texts and isinstance(value, bytes) else _plain(value))
    found.add_tags(block)


def name_of(kind: str, number: int) -> str:
    names = ExifTags.GPSTAGS if kind == "GPS" else ExifTags.TAGS
    return _CALLED.get(number) or names.get(number) or f"EXIF tag 0x{number:04x}"


def _says_how_written(kind: str, number: int, value: Value) -> bool:
    if kind == "GPS" or not (defaults := how_written.EXIF_DEFAULTS.get(number)):
        return number in _HOW_WRITTEN[kind]
    if isinstance(value, bytes):
        return value.rstrip(b"\0") in defaults
    return [round(above / (below or 1), 4) for above, below in value] in defaults


def _plain(value: Value) -> bytes:
    """The same in either byte order, and however a fraction is written."""
    if isinstance(value, bytes):
        return value
    numbers = (above if below in (0, 1) else f"{above / below:.6g}" for above, below in value)
    return " ".join(map(str, numbers)).encode()


def _texts(name: str, value: Value) -> list[str] | None:
    """Empty if it is not set, and None if it is neither words nor numbers."""
    if not isinstance(value, bytes):
        if not any(below for _, below in value):  # which stands for "unknown"
            return []
        return [str(Fraction(above) / below) if below else "0/0" for above, below in value]
    if name in _ONE_BYTE and len(value) == 1:
        return [str(value[0])]
    if name.startswith("XP"):
        value = _from_utf_16(value, "utf-16-le")
    elif name in _WITH_ENCODING and value.startswith(b"UNICODE\0"):
        # The writer chose the byte order. Most text has more zeros in its high bytes.
        is_big = value[8::2].count(0) > value[9::2].count(0) or value[8:10] == b"\xfe\xff"
        value = _from_utf_16(value[8:], "utf-16-be" if is_big else "utf-16-le")
    elif name in _WITH_ENCODING:
        value = value.removeprefix(b"ASCII\0\0\0")
    if (text := words_in(value)) is None:
        return None
    return [text] if text else []


def _from_utf_16(value: bytes, encoding: str) -> bytes:
    whole = value + bytes(len(value) % 2)
    return whole.decode(encoding, "replace").removeprefix("\ufeff").encode()


def _in_xmp(name: str, texts: list[str], caption: str) -> Named | None:
    if name == "Flash" and len(texts) == 1 and texts[0].isdigit() and int(texts[0]) < 128:
        return _flash(int(texts[0])), ""
    if name == "XPComment" and texts == [caption]:
        name = "ImageDescription"
    is_gps = name.startswith("GPS") and name not in ("GPSTimeStamp", "GPSDateStamp", "GPSInfo")
    if not (form := (f"exif:{name}", "") if is_gps else _FORMS.get(name)):
        return None
    target, kind = form
    if name == "XPKeywords":
        texts = [word for text in texts for word in text.split(";")]
    return made(target, texts if kind or len(texts) > 1 else texts[0], kind), _WORDS.get(name, "")


def _flash(bits: int) -> Element:
    fields = {"Fired": bool(bits & 1), "Return": bits >> 1 & 3, "Mode": bits >> 3 & 3}
    fields |= {"Function": bool(bits & 32), "RedEyeMode": bool(bits & 64)}
    return made("exif:Flash", {f"exif:{name}": str(value) for name, value in fields.items()})


def _text(left: dict[int, Value], number: int) -> str:
    value = left.get(number)
    return (words_in(value) or "") if isinstance(value, bytes) else ""


def _times(left: dict[int, Value]) -> Iterator[Element]:
    """XMP has one property for three tags, which are taken from `left`."""
    for numbers, name in zip(TIMES, ("exif:DateTimeOriginal", "xmp:CreateDate"), strict=True):
        time, fraction, zone = (_text(left, number) for number in numbers)
        zone = zone if zone.strip(" :") else ""
        written = f"{time}.{fraction or 0}{zone}"
        if values.is_all_a_moment(written) and (moment := values.moment(written)):
            yield made(name, moment.time.isoformat())
        elif not re.fullmatch(r"[0:. ]*", written):  # as a clock that was never set has it
            continue
        for number in numbers:
            if _text(left, number):
                del left[number]


def _position(left: dict[int, Value]) -> Iterator[Element]:
    """XMP joins each coordinate with its side, and the time with its day."""
    for number in _COORDINATES:
        side, parts = _text(left, number - 1), _three(left.get(number))
        if parts and side in ("N", "S", "E", "W"):
            degrees, minutes = divmod(round(parts[0] * 60 + parts[1] + parts[2] / 60, 6), 60)
            yield made(f"exif:{GPS(number).name}", f"{degrees:.0f},{minutes:.6f}{side}")
            del left[number], left[number - 1]
    day, parts = _text(left, GPS.GPSDateStamp), _three(left.get(GPS.GPSTimeStamp))
    if parts and re.fullmatch(r"\d{4}:\d\d:\d\d", day):
        seconds = f"{parts[2]:06.3f}".rstrip("0").rstrip(".")
        clock = f"{parts[0]:02.0f}:{parts[1]:02.0f}:{seconds}"
        yield made("exif:GPSTimeStamp", f"{day.replace(':', '-')}T{clock}Z")
        del left[GPS.GPSDateStamp], left[GPS.GPSTimeStamp]


def _three(value: Value | None) -> list[float]:
    if value is None or isinstance(value, bytes) or len(value) != 3:
        return []
    return [above / below if below else 0 for above, below in value]
