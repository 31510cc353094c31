"""A photo library's tags, and which an archive lacks. An import writes those; a verdict asks."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from axdup.change.joined_sidecars import read_xmp
from axdup.comparing.merged_sidecars import xmps_beside
from axdup.media.metadata import properties, values
from axdup.media.metadata.new_sidecar import as_text, tags_in
from axdup.media.metadata.write_xmp import CannotMerge, document_of, says
from axdup.media.own_tags import own_tags
from axdup.model import assets, carrying
from axdup.model.assets import Face, Moment, Tags
from axdup.model.libraries import Item

_ROUNDING = timedelta(seconds=2)
_PICK_LABELS = {1: "3", -1: "1"}  # digiKam's, since XMP itself has none


def tags_for(item: Item, *, is_edit: bool) -> Tags:
    """What a sidecar is to say of one of the item's files."""
    keywords = *item.tags.keywords, *item.albums, *(["Hidden"] if item.is_hidden else [])
    if item.is_virtual_copy:  # its stars and its caption are those of an edit that has no file
        return as_text(Tags(keywords=keywords))
    tags = replace(item.tags, keywords=keywords, rating=item.stars or item.tags.rating)
    if tags.taken and not values.is_plausible(tags.taken):
        tags = replace(tags, taken=None)
    if is_edit:  # which may be cropped
        tags = replace(tags, faces=tuple(Face(face.name) for face in tags.faces if face.name))
    if item.pick < 0:
        tags = replace(tags, rating=tags.rating or -1)
    if label := _PICK_LABELS.get(item.pick):
        tags = properties.completed(tags, [(properties.made("digiKam:PickLabel", label), "")])
    return as_text(tags)


def is_correction(stated: Moment, recorded: Moment | None) -> bool:
    """Whether a library's date is not the file's own. It may add a zone that it only guessed."""
    if not recorded:
        return True
    if stated.is_local and recorded.is_local:
        gap = stated.time.replace(tzinfo=None) - recorded.time.replace(tzinfo=None)
    elif stated.time.tzinfo and recorded.time.tzinfo:
        gap = stated.time - recorded.time
    else:
        return not assets.same_moment(stated, recorded)
    return abs(gap) >= _ROUNDING


def not_in_archive(said: Tags, inside: Tags, sidecars: Iterable[bytes]) -> Tags:
    """`inside` is what the photo itself says. A sidecar may have a value among its other values."""
    readable, shown = [], inside
    for document in sidecars:
        with suppress(CannotMerge):
            shown = assets.merged(shown, tags_in(document))
            readable.append(document)
    if said.taken and not is_correction(said.taken, shown.taken):
        said = replace(said, taken=None)
    lacking = carrying.lacking(said, shown)
    names = assets.tags_held(lacking, Tags())
    parts = {name: document_of(carrying.only(lacking, [name])) for name in names if readable}
    kept = {name for name, part in parts.items() if any(says(x, part) for x in readable)}
    return carrying.only(lacking, set(names) - kept)


def lacking_beside(copies: Sequence[str], said: Iterable[Tags]) -> list[str]:
    """The names of the tags that are neither in these copies of a photo nor in their sidecars."""
    with open(copies[0], "rb") as photo:
        inside = own_tags(photo, copies[0])
    sidecars = [read_xmp(path) for copy in copies for path in xmps_beside(copy)]
    lacking = (not_in_archive(tags, inside, sidecars) for tags in said)
    return sorted({name for tags in lacking for name in assets.tags_held(tags, Tags())})
