"""From the bytes of a picture or a sidecar to our records."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from PIL import ExifTags

from axdup.media.metadata import exif, iptc, properties, tag_blocks, xmp
from axdup.media.metadata import sidecar_tags as takeout
from axdup.media.parts import carried as container
from axdup.media.parts.reading import with_parts, with_tags_of_raw
from axdup.media.pictures import condition
from axdup.media.pictures.decode import open_unless_raw
from axdup.model.assets import Assets, Condition, Container, Tags, merged

_EMPTY_EXIF = 32  # bytes; a longer block in which no tag can be found is broken
_RAW_DEPTH = 16  # as it is developed; the sensor gave 12 or 14 bits


def assets_of(data: bytes, name: str, examine: bool) -> Assets:
    """Unless it is examined, only the header is read, and only for the fields of `Tags`."""
    if (image := open_unless_raw(data, name)) is None:
        found = _from_blocks(lambda: tag_blocks.of_raw(data))
        found = with_tags_of_raw(found, data) if examine else found
        state = Condition(examined=examine, lossless=True)
        return replace(found, container=Container(bit_depth=_RAW_DEPTH), condition=state)
    found = _from_blocks(lambda: tag_blocks.of_image(image, data))
    if image.info.get("broken_exif"):
        found = replace(found, unreadable_tags=True)
    carried, state = container.from_header(image, data), condition.from_header(image, data)
    if examine:
        carried = container.with_appended(carried, image, data)
        damage, transparency = condition.examine(image, data)
        carried = replace(carried, transparency=transparency)
        state = replace(state, examined=True, damage=damage)
    found = replace(found, container=carried, condition=state)
    return with_parts(found, data, image.format or "") if examine else found


def sidecar_tags(data: bytes, name: str) -> Tags:
    """Raises an error if it is broken."""
    return takeout.tags_of(data) if name.lower().endswith(".json") else xmp.tags_of(xmp.parse(data))


def all_in_sidecar(data: bytes, name: str) -> Tags:
    """With the properties that `sidecar_tags` passes over."""
    tags = sidecar_tags(data, name)
    if name.lower().endswith(".json"):
        return replace(tags, properties=takeout.other_fields(data))
    return properties.completed(tags, properties.of_packet(data))


def _from_blocks(find: Callable[[], tag_blocks.Blocks | None]) -> Assets:
    found, broken = None, list[Exception]()
    with _noting(broken):
        found = find()
    if found is None:
        return Assets(unreadable_tags=True)

    from_exif = from_iptc = Tags()
    software, maker_note, orientation = "", False, 1
    with _noting(broken):
        directories = _directories(found.exif)
        from_exif = exif.tags_of(directories)
        software = exif.text(directories.main, ExifTags.Base.Software)
        maker_note = ExifTags.Base.MakerNote in directories.shot
        turn = directories.main.get(ExifTags.Base.Orientation)
        orientation = turn if isinstance(turn, int) and 1 <= turn <= 8 else 1
    if found.iptc:
        from_iptc = iptc.tags_of(found.iptc)
    in_xmp: xmp.Properties = {}
    for packet in found.xmp:
        with _noting(broken):
            in_xmp |= xmp.parse(packet)

    # Words are most often kept up in XMP, and what the camera recorded in EXIF.
    tags = merged(from_exif, from_iptc)
    if in_xmp:
        tags = merged(tags, xmp.tags_of(in_xmp))
    tags = replace(
        tags,
        taken=from_exif.taken or tags.taken,
        camera=from_exif.camera or tags.camera,
        place=from_exif.place or tags.place,
    )
    return Assets(
        tags=tags,
        embedded=tags,
        software=software or xmp.text(in_xmp, "xmp:CreatorTool"),
        maker_note=maker_note,
        unreadable_tags=bool(broken),
        orientation=orientation,
    )


def _directories(block: bytes | exif.Exif) -> exif.Exif:
    if isinstance(block, exif.Exif):
        return block
    found = exif.directories(block)
    if len(block.rstrip(b"\0")) > _EMPTY_EXIF and not found.main:
        raise ValueError("No tag can be read")
    return found


@contextmanager
def _noting(errors: list[Exception]) -> Iterator[None]:
    """One block may be broken in any way, and the picture and the other blocks whole."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # noqa: BLE001
        errors.append(error)
