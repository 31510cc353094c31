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
    """A file or folder that could not be read or acted on."""

    path: str
    reason: str


def skipped_lines(skipped: Sequence[Skipped]) -> Iterator[str]:
    if skipped:
        yield f"\nSkipped ({len(skipped):,}):\n"
        yield from (f"  {quote(item.path)}: {item.reason}\n" for item in skipped)


@dataclass(frozen=True, slots=True)
class Member:
    """One name of a file in a group."""

    path: str
    size: int
    keep: bool
    reason: str | None = None  # why it is kept
    link_of: str | None = None  # the member that this is a hard link to
    # Only in groups that are not exact:
    digest: str | None = None
    kind: str | None = None  # how it relates to the keeper
    score: float | None = None
    width: int | None = None
    height: int | None = None
    note: str | None = None  # why a copy that is not kept frees less than its size
    holds: tuple[str, ...] = ()  # its assets that the keeper lacks, such as "place"
    lacks: tuple[str, ...] = ()  # the keeper's that it lacks, and "resolution" or "quality"
    damaged: str | None = None  # in what way
    seconds: float | None = None  # how long a video plays
    start: float | None = None  # where in the keeper a `part-of` clip begins, in seconds
    library: str | None = None  # the catalogue of a photo manager that lists it
    looks: tuple[str, ...] = ()  # its quality beside the keeper's, in words such as "blurred"
    # Where the first file of an `inside` group lies in this one: its corners, clockwise from its
    # top left, in fractions of this one's upright sides. In a crop they lie beyond 0 and 1.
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
    """Equal files, versions of one photo or video, or related pictures. The keeper is first."""

    kind: str
    digest: str
    reclaimable_bytes: int
    files: tuple[Member, ...]
    whole: str | None = None  # what a burst is, if it is wanted whole, as "bracketed exposures"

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
    """Totals, in which a file with several hard links counts once.

    Reclaimable is what a clean of the exact groups would free.
    """

    files: int
    bytes: int
    reclaimable_bytes: int


@dataclass(frozen=True)
class Run:
    """What one scan cost."""

    bytes_read: int
    files_hashed: int
    seconds: float


@dataclass(frozen=True)
class Report:
    """Groups come in order of reclaimable space."""

    roots: tuple[str, ...]
    stats: Stats
    groups: tuple[Group, ...]
    skipped: tuple[Skipped, ...]
    references: tuple[str, ...] = ()  # those of the roots that are never changed
    run: Run | None = None
    possibly_corrupt: tuple[str, ...] = ()  # other bytes, with the same size and times
    warnings: tuple[str, ...] = ()
    # The digests of the groups in which a copy may free other than its size. None if not known.
    entangled: tuple[str, ...] | None = None
    _written_ns: int | None = field(default=None, repr=False, compare=False)  # if read from a file
