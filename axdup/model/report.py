"""What a scan found."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from axdup.display import quote
from axdup.model import json_text

# The kinds of groups of versions, the strongest first.
PICTURE_KINDS = ("same-pixels", "same-photo", "similar")
VIDEO_KINDS = ("same-streams", "same-video", "part-of")
# Groups of different pictures. None stands in for another, and only a person's choice removes one.
BURST, INSIDE = RELATED_KINDS = ("burst", "inside")

Point: TypeAlias = tuple[float, float]


@dataclass(frozen=True, order=True)
class Skipped:
    """The `path` of a file or folder that was not read or acted on, and the `reason`."""

    path: str
    reason: str


def skipped_lines(skipped: Sequence[Skipped]) -> Iterator[str]:
    if skipped:
        yield f"\nSkipped ({len(skipped):,}):\n"
        yield from (f"  {quote(item.path)}: {item.reason}\n" for item in skipped)


@dataclass(frozen=True, slots=True)
class Member:
    """One name of a file in a group.

    `path`, `size`: the absolute path, and the size in bytes.
    `keep`, `reason`: whether it is the keeper or must stay too, and why.
    `link_of`: the member that this is a hard link to. Such a file counts once.
    `note`: why a copy stays although it is not kept, or frees less than its size.
    `library`: the catalogue of a photo manager that lists it.

    Only in groups that are not exact:

    `digest`, `width`, `height`: its own.
    `kind`, `score`: how it relates to the keeper, and how alike they are.
    `holds`: what it has that the keeper lacks or has otherwise: "date", "camera", "place",
        "rating", "label", "keywords", "title", "caption", "faces", "motion clip", "gain map",
        "depth map", "frames", "layers", "transparency", "bit depth", "colour", "orientation",
        "unreadable tags", or the name of any other tag or part.
    `lacks`: the same for what only the keeper has, and also "resolution", "quality", "frame rate",
        or "framing" if it is cropped, turned or bordered.
    `looks`: its quality beside the keeper's, in words such as "blurred" or "enlarged".
    `damaged`: in what way, if it is.
    `seconds`, `start`: how long a video plays, and at which second of the keeper a "part-of" clip
        begins.
    `outline`: where the first file of an "inside" group lies in this one: its corners, clockwise
        from its top left, as (x, y) in fractions of this one's upright sides. In a crop they lie
        beyond 0 and 1.
    """

    path: str
    size: int
    keep: bool
    reason: str | None = None
    link_of: str | None = None
    digest: str | None = None
    kind: str | None = None
    score: float | None = None
    width: int | None = None
    height: int | None = None
    note: str | None = None
    holds: tuple[str, ...] = ()
    lacks: tuple[str, ...] = ()
    damaged: str | None = None
    seconds: float | None = None
    start: float | None = None
    library: str | None = None
    looks: tuple[str, ...] = ()
    outline: tuple[Point, Point, Point, Point] | None = None

    def _json(self) -> dict[str, object]:
        fields: dict[str, object] = {"path": self.path, "size": self.size, "keep": self.keep}
        if self.reason:
            fields["reason"] = self.reason
        if self.note:
            fields["note"] = self.note
        if self.link_of:
            fields["link_of"] = self.link_of
        if self.library:
            fields["library"] = self.library
        if not self.kind:
            return fields
        of_version = {
            "digest": self.digest,
            "kind": self.kind,
            "score": None if self.score is None else float(self.score),  # it may be numpy's
            "width": self.width,
            "height": self.height,
            "holds": self.holds,
            "lacks": self.lacks,
            "looks": self.looks or None,
            "outline": self.outline and [[round(float(x), 4) for x in xy] for xy in self.outline],
            "damaged": self.damaged,
            "seconds": None if self.seconds is None else round(float(self.seconds), 3),
            "start": None if self.start is None else round(float(self.start), 3),
        }
        return fields | {name: value for name, value in of_version.items() if value is not None}


@dataclass(frozen=True, slots=True)
class Group:
    """Equal files, versions of one photo or video, or related pictures.

    `files`: the keeper is first.
    `kind`: "exact"; "same-pixels", "same-photo" or "similar" for pictures; "same-streams",
        "same-video" or "part-of" for videos; "burst" or "inside" for different pictures.
    `digest`: the keeper's.
    `reclaimable_bytes`: what removing the others would free. It is 0 for different pictures.
    `whole`: what a burst is, if it is wanted whole, as "bracketed exposures". All its files stay.
    """

    kind: str
    digest: str
    reclaimable_bytes: int
    files: tuple[Member, ...]
    whole: str | None = None

    def _json(self) -> json_text.Fields:
        return {
            "kind": self.kind,
            "digest": self.digest,
            "reclaimable_bytes": self.reclaimable_bytes,
            **({"whole": self.whole} if self.whole else {}),
            "files": json_text.Flat(map(Member._json, self.files)),
        }


def version_noun(kind: str) -> str:
    """What to call a member of a group that is not exact."""
    return "video" if kind in VIDEO_KINDS else "picture"


@dataclass(frozen=True)
class Stats:
    """Totals.

    `files`, `bytes`: a file with several hard links counts once.
    `reclaimable_bytes`: what a clean of the exact groups would free.
    """

    files: int
    bytes: int
    reclaimable_bytes: int


@dataclass(frozen=True)
class Run:
    """What one scan cost, in `bytes_read`, `files_hashed` and `seconds`."""

    bytes_read: int
    files_hashed: int
    seconds: float


@dataclass(frozen=True)
class Report:
    """What a scan found.

    `groups`: those that free the most space come first.
    `roots`: the scanned folders.
    `references`: those of the roots that are never changed.
    `stats`, `run`: the totals, and what this scan cost.
    `skipped`: what could not be read.
    `possibly_corrupt`: files that were found to have other bytes, with the same size and times.
    `warnings`: a sentence for each keep rule that matched nothing, and each unreadable library.
    `entangled`: the digests of the groups with companions, links or shared blocks, in which a copy
        may free other than its size. None if not known.
    """

    roots: tuple[str, ...]
    stats: Stats
    groups: tuple[Group, ...]
    skipped: tuple[Skipped, ...]
    references: tuple[str, ...] = ()
    run: Run | None = None
    possibly_corrupt: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    entangled: tuple[str, ...] | None = None
    _written_ns: int | None = field(default=None, repr=False, compare=False)  # if read from a file
