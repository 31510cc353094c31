"""What can be carried to a keeper's side, and under which name."""

import os
import re
from collections.abc import Collection
from dataclasses import replace

from axdup.model.assets import Face, Tags, merged, properties_held, tags_held
from axdup.model.companions import families, is_sidecar
from axdup.model.filetypes import VIDEOS, is_picture, is_raw
from axdup.model.keeper import OWN_COMPANIONS
from axdup.model.paths import composed, name_key
from axdup.model.report import Group, Member, Report
from axdup.model.rule import FRAMING
from axdup.model.xmp_names import EDITS, prefix_of

_CLIPS = tuple(f".{extension}" for extension in f"{VIDEOS} mp".split())
NOT_IN_XML = re.compile("[\0-\b\v\f\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ADD_UP = ("keywords", "faces")
_POSITIONAL = (*EDITS, "GPano", "MP", "mwg-rs")  # edits, a panorama's measures and regions


def opened_group(group: Group) -> Group:
    """A copy that the scan kept only for its companions can go once they are carried."""
    released = {file.path for file in group.files[1:] if file.reason == OWN_COMPANIONS}
    if not released:
        return group
    files = (
        replace(file, keep=False, reason=None) if (file.link_of or file.path) in released else file
        for file in group.files
    )
    return replace(group, files=tuple(files))


def opened_report(report: Report) -> Report:
    return replace(report, groups=tuple(map(opened_group, report.groups)))


def may_be_reframed(version: Member) -> bool:
    """Beside its group's keeper. A scan does not say how a merely similar picture is framed."""
    return FRAMING in version.lacks or version.kind == "similar"


def has_positions(tags: Tags) -> bool:
    """Whether they point at spots in their picture, and so are wrong for another framing."""
    prefixes = (prefix_of(found.tag) for found in tags.properties)
    return any(face.area for face in tags.faces) or any(x in _POSITIONAL for x in prefixes)


def can_move(companion: str, photo: str) -> bool:
    """Another picture of the shot, such as its RAW file, is a photo in its own right."""
    return is_sidecar(companion) or (is_picture(photo) and companion.lower().endswith(_CLIPS))


def xmp_names(photo: str) -> tuple[str, str]:
    """As digiKam and darktable name its sidecar, and as Lightroom does."""
    return f"{photo}.xmp", f"{os.path.splitext(photo)[0]}.xmp"


def new_xmp_names(photo: str) -> tuple[str, str]:
    """The better first. Lightroom reads only its own kind, and only for a RAW file."""
    whole, by_stem = xmp_names(photo)
    return (by_stem, whole) if is_raw(photo) else (whole, by_stem)


def is_xmp_of(path: str, photo: str) -> bool:
    return name_key(path) in map(name_key, xmp_names(photo))


def place_beside(keeper: str, companion: str, photo: str) -> str | None:
    """For a companion of the photo. None if no name would make it the keeper's."""
    folder, keepers_name = os.path.split(keeper)
    stem, extension = os.path.splitext(composed(os.path.basename(photo)))
    keepers_stem, keepers_extension = os.path.splitext(keepers_name)
    name = composed(os.path.basename(companion))
    if name.lower().startswith(stem.lower()):
        rest = name[len(stem) :]
        between, found, _ = rest.lower().partition(f"{extension.lower()}.")
        if found:  # as in "1.jpg.xmp" and darktable's "1_01.jpg.xmp"
            rest = rest[: len(between)] + keepers_extension + rest[len(between + extension) :]
        name = keepers_stem + rest
    if is_xmp_of(companion, photo):  # digiKam and darktable look for it in lower case
        name = f"{os.path.splitext(name)[0]}.xmp"
    is_companion = name in families([keepers_name, name])
    return os.path.join(folder, name) if is_companion else None


def writable(text: str) -> str:
    return NOT_IN_XML.sub(" ", text)


def only(tags: Tags, names: Collection[str]) -> Tags:
    """`names` are as `holds` gives them."""
    return Tags(
        taken=tags.taken if "date" in names else None,
        camera=tags.camera if "camera" in names else None,
        place=tags.place if "place" in names else None,
        rating=tags.rating if "rating" in names else None,
        label=tags.label if "label" in names else "",
        keywords=tags.keywords if "keywords" in names else (),
        title=tags.title if "title" in names else "",
        caption=tags.caption if "caption" in names else "",
        faces=tags.faces if "faces" in names else (),
        properties=tuple(found for found in tags.properties if found.name in names),
    )


def lacking(ours: Tags, theirs: Tags) -> Tags:
    """Of a list, only the items that `theirs` lacks."""
    return replace(
        only(ours, tags_held(ours, theirs)),
        keywords=tuple(x for x in ours.keywords if tags_held(Tags(keywords=(x,)), theirs)),
        faces=tuple(x for x in ours.faces if tags_held(Tags(faces=(x,)), theirs)),
        properties=properties_held(ours, theirs),
    )


def conflicts(ours: Tags, theirs: Tags) -> list[str]:
    """The assets for which the two have different values, where there is room for only one."""
    is_set = tags_held(replace(theirs, properties=()), Tags())
    names = [name for name in tags_held(ours, theirs) if name in is_set and name not in _ADD_UP]
    if any(_contradicts(face, theirs) for face in _new_faces(ours, theirs)):
        names.append("faces")
    taken = {found.tag for found in theirs.properties}
    edits = set(EDITS).intersection(map(prefix_of, taken))
    for found in properties_held(ours, theirs):
        if (found.tag in taken and not found.adds_up) or prefix_of(found.tag) in edits:
            names.append(found.name)
    return list(dict.fromkeys(names))


def to_write(ours: Tags, theirs: Tags) -> Tags:
    """What a sidecar must say for `theirs` to lack nothing of `ours`."""
    wanted = only(ours, tags_held(ours, theirs))
    # Programs take a sidecar's keywords in place of the photo's own.
    keywords = merged(theirs, ours).keywords if wanted.keywords else ()
    new = [found for found in properties_held(ours, theirs) if found.xml]
    lists = {found.tag for found in new if found.adds_up}
    properties = *(found for found in theirs.properties if found.tag in lists), *new
    return replace(wanted, keywords=keywords, faces=_new_faces(ours, theirs), properties=properties)


def _new_faces(ours: Tags, theirs: Tags) -> tuple[Face, ...]:
    return merged(theirs, ours).faces[len(theirs.faces) :]


def _contradicts(face: Face, tags: Tags) -> bool:
    """Whether the tags have another name at that spot, or that name at another."""
    if not face.name or not face.area:
        return False
    named = Tags(faces=tuple(other for other in tags.faces if other.name and other.area))
    halves = Face(face.name), Face("", face.area)
    return any(not tags_held(Tags(faces=(half,)), named) for half in halves)
