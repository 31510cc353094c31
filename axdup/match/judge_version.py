"""Judge a version beside its keeper, from the two files as they are now."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from typing import Self, TypeVar

from axdup.catalogue.picture_store import PictureStore
from axdup.catalogue.state_folder import State
from axdup.catalogue.video_store import VideoStore
from axdup.fs import progress
from axdup.fs.errors import Refused
from axdup.fs.opened import Opened
from axdup.fs.system import usable_cores
from axdup.match.examiner import VideoExaminer, examined_assets
from axdup.media.pictures import picture_calls
from axdup.media.worker import File
from axdup.model.assets import Assets, holds
from axdup.model.filetypes import is_video
from axdup.model.pictures import Failure
from axdup.model.rule import Finding, Judgement, Unexamined, objection_to_assets
from axdup.model.video_rule import (
    VideoFinding,
    has_same_streams,
    objection_to_merit,
    objection_to_traits,
)

_MOST_DECODERS = 4  # each holds two whole pictures
_BATCH = 16  # pairs
_UNEXAMINED, _KEEPER_UNEXAMINED = "It cannot be examined", "Its keeper cannot be examined"
_UNCOMPARED = "It cannot be compared with its keeper"

_Answer = TypeVar("_Answer")


class Judge:
    """It hashes each file once, so make a new one for each plan or question."""

    def __init__(self, pictures: PictureStore, videos: VideoStore | None = None) -> None:
        self._pictures = pictures
        self._videos = VideoExaminer(videos) if videos else None
        self.digest = cache(_digest)
        self._stand_ins: Mapping[str, File] = {}

    def with_stand_ins(self, stand_ins: Mapping[str, File]) -> Self:
        """For paths that cannot be opened. They are judged by what is stored for their digests."""
        self._stand_ins = stand_ins
        return self

    def judge(self, version: str, keeper: str) -> Judgement:
        """By their paths. Raises Refused or OSError if one of them cannot be read now."""
        try:
            if self._videos and is_video(version):
                return judge_video(self._videos, self._file(version), self._file(keeper))
            return self._judge_picture(self._file(version), self._file(keeper))
        except Unexamined as error:
            if not error.failure.lasting:
                raise Refused(str(error)) from None
            return Judgement(str(error))

    def assets_of_judged(self, path: str) -> Assets:
        """Of a file in a pair that met no objection, without decoding it again."""
        return _known(self.assets(*self._file(path)), _UNEXAMINED)

    def assets(self, path: str, digest: str) -> Assets | Failure:
        """Those of the content with this digest, and of the sidecars that the file has now."""
        if self._videos and is_video(path):
            return self._videos.assets((path, digest))
        return examined_assets(self._pictures, path, digest)

    def _judge_picture(self, version: File, keeper: File) -> Judgement:
        ours = _known(examined_assets(self._pictures, *version), _UNEXAMINED)
        theirs = _known(examined_assets(self._pictures, *keeper), _KEEPER_UNEXAMINED)
        if objection := objection_to_assets(ours, theirs):
            return Judgement(objection)
        digests = version[1], keeper[1]
        if not (finding := self._pictures.finding(*digests)):
            finding = _known(picture_calls.compare(version, keeper), _UNCOMPARED)
            self._pictures.add_finding(*digests, finding)
        return _judgement(finding, ours, theirs)

    def _file(self, path: str) -> File:
        return self._stand_ins.get(path) or (path, self.digest(path))

    def study(self, pairs: Sequence[tuple[str, str]]) -> None:
        """Do the slow part of judging these pairs ahead, several at once."""
        progress.stage("Comparing", len(pairs), " versions")
        videos = [pair for pair in pairs if self._videos and is_video(pair[0])]
        pairs = [pair for pair in pairs if not (self._videos and is_video(pair[0]))]
        for version, keeper in videos:
            with suppress(Refused, OSError):
                self.judge(version, keeper)
            progress.advance(1)
        pool = ThreadPoolExecutor(min(usable_cores(), _MOST_DECODERS))
        try:
            for start in range(0, len(pairs), _BATCH):
                batch = pairs[start : start + _BATCH]
                self._study(batch, pool)
                progress.advance(len(batch))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _study(self, pairs: Sequence[tuple[str, str]], pool: ThreadPoolExecutor) -> None:
        """Only this thread uses the store. What fails here fails again in `judge`, which tells."""
        assets, findings = {}, {}
        for version, keeper in pairs:
            with suppress(Refused, OSError):
                files = (_, ours), (_, theirs) = self._file(version), self._file(keeper)
                for path, digest in files:
                    if digest not in assets and not self._is_examined(digest):
                        assets[digest] = pool.submit(picture_calls.assets, path, digest)
                if not self._pictures.finding(ours, theirs):
                    findings[ours, theirs] = pool.submit(picture_calls.compare, *files)
        for digest, reading in assets.items():
            if isinstance(found := reading.result(), Assets):
                self._pictures.add_assets(digest, found)
        for digests, comparing in findings.items():
            if isinstance(finding := comparing.result(), Finding):
                self._pictures.add_finding(*digests, finding)

    def _is_examined(self, digest: str) -> bool:
        assets = self._pictures.assets(digest)
        return bool(assets and assets.condition.examined)


@contextmanager
def judges_in(state: State, *, videos: bool) -> Iterator[Callable[[], Judge]]:
    """Yields what makes a judge, since each answers for one moment only."""
    with ExitStack() as stack:
        pictures = stack.enter_context(PictureStore(str(state.workdir)))
        store = stack.enter_context(VideoStore(str(state.workdir))) if videos else None
        yield partial(Judge, pictures, store)


def judge_video(examiner: VideoExaminer, version: File, keeper: File) -> Judgement:
    """What is cheap to ask comes first, since the last question decodes both videos whole."""
    outline = _known(examiner.outline(version), _UNEXAMINED)
    keepers = _known(examiner.outline(keeper), _KEEPER_UNEXAMINED)
    traits = outline.traits, keepers.traits
    if objection := objection_to_traits(*traits):
        return Judgement(objection)
    ours = _known(examiner.assets(version), _UNEXAMINED)
    theirs = _known(examiner.assets(keeper), _KEEPER_UNEXAMINED)
    if objection := objection_to_assets(ours, theirs):
        return Judgement(objection)
    if has_same_streams(outline, keepers):
        return _judgement(VideoFinding.EQUAL, ours, theirs)
    clues = _known(examiner.clues(version, keeper, *traits), _UNCOMPARED)
    if objection := objection_to_merit(*traits, clues, ours, theirs):
        return Judgement(objection)
    finding = _known(examiner.finding(version, keeper, *traits), _UNCOMPARED)
    return _judgement(finding, ours, theirs)


def _judgement(finding: Finding | VideoFinding, version: Assets, keeper: Assets) -> Judgement:
    if finding.objection:
        return Judgement(finding.objection)
    return Judgement(None, holds(version, keeper), finding.value)


def _known(answer: _Answer | Failure, what: str) -> _Answer:
    if isinstance(answer, Failure):
        raise Unexamined(what, answer)
    return answer


def _digest(path: str) -> str:
    with Opened(path) as file:
        return file.cached_digest()
