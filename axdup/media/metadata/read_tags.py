"""The tags in a picture's EXIF, IPTC and XMP, and in a sidecar: XMP, or Takeout's JSON."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from PIL.ExifTags import Base

from axdup.media.containers.photoshop import APPLICATION_RECORD, DATASET, datasets
from axdup.media.containers.spans import Span
from axdup.media.metadata import exif, properties, values, xmp
from axdup.media.metadata.capture_settings import burst_in_xmp, capture_in_exif
from axdup.media.metadata.tag_blocks import Block, Kind, blocks_of
from axdup.media.metadata.takeout_json import read_takeout_json
from axdup.model.assets import Assets, Tags, merged

_TITLE, _KEYWORDS, _DATE, _TIME, _CAPTION = 5, 25, 55, 60, 120  # in IPTC


def embedded_tags(file: Span, layout: str) -> Assets:
    """Only the fields of `Tags`, and what the tags tell of how the file was written."""
    found, blocks, broken = Assets(), list[Block](), list[Exception]()
    with _noting(broken):
        blocks.extend(blocks_of(file, layout))
    if not blocks:
        return Assets(unreadable_tags=bool(broken))
    with _noting(broken):
        directories = exif.directories(blocks)
        found = Assets(
            tags=exif.tags_of(directories),
            software=exif.text(directories.main, Base.Software),
            maker_note=bool(directories.shot.value(Base.MakerNote)),
            orientation=exif.orientation(directories.main),
            capture=capture_in_exif(directories.shot),
        )
    from_exif, from_iptc, in_xmp = found.tags, Tags(), xmp.Properties()
    for kind, span in blocks:
        with _noting(broken):
            if kind is Kind.IPTC:
                from_iptc = _in_iptc(span.read())
            elif kind is Kind.XMP:
                in_xmp |= xmp.parse(span.read())

    # Words are most often kept up in XMP, and what the camera recorded in EXIF.
    tags = merged(from_exif, from_iptc)
    if in_xmp:
        tags = merged(tags, xmp.tags_of(in_xmp))
        if burst := burst_in_xmp(in_xmp):
            found = replace(found, capture=replace(found.capture, burst=burst))
    tags = replace(
        tags,
        taken=from_exif.taken or tags.taken,
        camera=from_exif.camera or tags.camera,
        place=from_exif.place or tags.place,
    )
    software = found.software or xmp.text(in_xmp, "xmp:CreatorTool")
    return replace(found, tags=tags, embedded=tags, software=software, unreadable_tags=bool(broken))


def _in_iptc(block: bytes) -> Tags:
    fields: dict[int, list[str]] = defaultdict(list)
    start = max(0, block.find(bytes([DATASET, APPLICATION_RECORD])))  # other things come first
    for record, number, data, _ in datasets(block[start:]):
        if record == APPLICATION_RECORD:
            fields[number].append(values.text(data))
    title, date, time, caption = (" ".join(fields[n]) for n in (_TITLE, _DATE, _TIME, _CAPTION))
    return Tags(
        taken=values.moment(f"{date}T{time}"),
        keywords=values.keywords(fields[_KEYWORDS]),
        title=title,
        caption=caption,
    )


@contextmanager
def _noting(errors: list[Exception]) -> Iterator[None]:
    """One block may be broken in any way, and the picture and the other blocks whole."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # noqa: BLE001
        errors.append(error)


def sidecar_tags(data: bytes, name: str) -> Tags:
    """Raises an error if an XMP is broken. Of a JSON, the fields that can be read count."""
    if name.lower().endswith(".json"):
        return read_takeout_json(data).tags
    return xmp.tags_of(xmp.parse(data))


def all_in_sidecar(data: bytes, name: str) -> Tags:
    """With the properties that `sidecar_tags` passes over. Raises an error if any is broken."""
    if not name.lower().endswith(".json"):
        return properties.completed(sidecar_tags(data, name), properties.of_packet(data))
    json = read_takeout_json(data)
    if json.fault:
        raise ValueError(json.fault)
    return replace(json.tags, properties=json.other_fields)
