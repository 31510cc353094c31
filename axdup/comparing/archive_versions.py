"""Whether an archive has a photo or video in an equal or better version, which lacks nothing of it.

The scan's groups only propose. The answer is that of the rule by which versions are cleaned.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from axdup.comparing.scanned_files import File
from axdup.fs.errors import Refused, reason
from axdup.match.judge_version import Judge
from axdup.media.read_assets import sidecars_of
from axdup.model.report import Group, Member
from axdup.model.rule import Judgement
from axdup.model.video_rule import SLACK

_MOST = 16  # contents to try for one picture, which bounds the work where thousands look alike


class ArchivedVersion(NamedTuple):
    file: File
    judgement: Judgement  # of the picture that was asked about, with this one as its keeper

    @property
    def lacks_nothing(self) -> bool:
        return self.judgement.why_it_stays is None


class ArchivedVersions:
    def __init__(self, groups: Iterable[Group], archive: Iterable[File], judge: Judge):
        """The groups come from one scan for versions, of both the archive and the source."""
        self._judge = judge
        self._places = {
            member.digest: (member, group)
            for group in groups
            if group.kind != "exact"
            for member in group.files
        }
        self._files: dict[str | None, list[File]] = defaultdict(list)
        for file in archive:
            self.add(file)

    def add(self, file: File) -> None:
        """It counts as one of the archive's from now on."""
        if file.content in self._places:
            self._files[file.content].append(file)

    def of(self, picture: File) -> Iterator[ArchivedVersion]:
        """The archive's versions of it, the likeliest first. Each is judged when it is reached.

        Every copy of a version is among them, since each has sidecars of its own.
        """
        for file in self._likeliest(picture):
            yield ArchivedVersion(file, self._judgement(picture, file))

    def lesser_than(self, picture: File) -> Iterator[File]:
        """The archive's versions that have nothing which the picture lacks."""
        for file in self._likeliest(picture):
            if self._judgement(file, picture).why_it_stays is None:
                yield file

    def _likeliest(self, picture: File) -> Iterator[File]:
        if picture.content not in self._places:
            return
        own, group = self._places[picture.content]
        others = [m for m in group.files if m is not own and m.digest in self._files]
        for member in sorted(others, key=lambda member: _distance(own, member))[:_MOST]:
            yield from self._files[member.digest]

    def _judgement(self, picture: File, version: File) -> Judgement:
        (own, _), (other, _) = self._places[picture.content], self._places[version.content]
        if _are_cut_differently(own, other):
            return Judgement("The two are not the same stretch of their video")
        try:
            return self._judge.judge(picture.path, version.path)
        except Refused as error:
            return Judgement(f"The two could not be compared: {error}")
        except OSError as error:
            return Judgement(f"The two could not be compared: {reason(error)}")


def judged_files(path: str) -> list[str]:
    """All that is read to judge a file on disk."""
    return [path, *sidecars_of(path)]


def _are_cut_differently(one: Member, other: Member) -> bool:
    """Where little moves, the judge could take one stretch for another."""
    if one.start is None or other.start is None:
        return one.start != other.start
    return abs(one.start - other.start) > SLACK


def _distance(one: Member, other: Member) -> tuple[bool, float]:
    """In a burst, two versions of one frame stand alike to the keeper."""
    return one.kind != other.kind, abs((one.score or 0) - (other.score or 0))
