"""Judge a version beside its keeper, from the two files as they are now."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import Protocol

from axdup.fs.errors import Refused
from axdup.fs.opened import Opened
from axdup.fs.progress import Listener
from axdup.fs.system import usable_cores
from axdup.match.videos.examiner import File, VideoMemory
from axdup.media import worker
from axdup.media.read_assets import add_sidecars
from axdup.media.videos.judge import VideoJudge
from axdup.model.assets import Assets
from axdup.model.filetypes import is_video
from axdup.model.pictures import Failure
from axdup.model.rule import Finding, Judgement, Unexamined, judgement_of, objection_to_assets

_MOST_DECODERS = 4  # each holds two whole pictures
_BATCH = 16  # pairs


class Memory(Protocol):
    """What was derived before, by digest. `catalogue.pictures.PictureStore` is one."""

    def assets(self, digest: str) -> Assets | None: ...

    def add_assets(self, digest: str, assets: Assets) -> None: ...

    def finding(self, version: str, keeper: str) -> Finding | None: ...

    def add_finding(self, version: str, keeper: str, finding: Finding) -> None: ...


class Judge:
    """It hashes each file once, so make a new one for each plan or question."""

    def __init__(self, memory: Memory, videos: VideoMemory | None = None) -> None:
        self._memory = memory
        self._videos = VideoJudge(videos) if videos else None
        self.digest = cache(_digest)

    def judge(self, version: str, keeper: str) -> Judgement:
        """By their paths. Raises Refused or OSError if one of them cannot be read now."""
        try:
            if self._videos and is_video(version):
                return self._videos.judge(self._file(version), self._file(keeper))
            ours, theirs = self._assets(version, "It"), self._assets(keeper, "Its keeper")
            if objection := objection_to_assets(ours, theirs):
                return Judgement(objection)
            return judgement_of(self._finding(version, keeper), ours, theirs)
        except Unexamined as error:
            if not error.failure.lasting:
                raise Refused(str(error)) from None
            return Judgement(str(error))

    def assets_of_judged(self, path: str) -> Assets:
        """Of a file in a pair that met no objection, without decoding it again."""
        if self._videos and is_video(path):
            return self._videos.assets(self._file(path), "It")
        return self._assets(path, "It")

    def _file(self, path: str) -> File:
        return path, self.digest(path)

    def study(self, pairs: Sequence[tuple[str, str]], listener: Listener | None = None) -> None:
        """Do the slow part of judging these pairs ahead, several at once."""
        if listener:
            listener.stage("Comparing", len(pairs), " versions")
        videos = [pair for pair in pairs if self._videos and is_video(pair[0])]
        pairs = [pair for pair in pairs if not (self._videos and is_video(pair[0]))]
        for version, keeper in videos:
            with suppress(Refused, OSError):
                self.judge(version, keeper)
            if listener:
                listener.advance(1)
        pool = ThreadPoolExecutor(min(usable_cores(), _MOST_DECODERS))
        try:
            for start in range(0, len(pairs), _BATCH):
                batch = pairs[start : start + _BATCH]
                self._study(batch, pool)
                if listener:
                    listener.advance(len(batch))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _study(self, pairs: Sequence[tuple[str, str]], pool: ThreadPoolExecutor) -> None:
        """Only this thread uses the memory. What fails here fails again in `judge`, which tells."""
        assets, findings = {}, {}
        for version, keeper in pairs:
            with suppress(Refused, OSError):
                ours, theirs = self.digest(version), self.digest(keeper)
                for path, digest in (version, ours), (keeper, theirs):
                    if digest not in assets and not self._examined(digest):
                        assets[digest] = pool.submit(worker.assets, path, digest)
                if not self._memory.finding(ours, theirs):
                    findings[ours, theirs] = pool.submit(
                        worker.compare, version, ours, keeper, theirs
                    )
        for digest, reading in assets.items():
            if isinstance(found := reading.result(), Assets):
                self._memory.add_assets(digest, found)
        for digests, comparing in findings.items():
            if isinstance(finding := comparing.result(), Finding):
                self._memory.add_finding(*digests, finding)

    def _examined(self, digest: str) -> Assets | None:
        assets = self._memory.assets(digest)
        return assets if assets and assets.condition.examined else None

    def _assets(self, path: str, who: str) -> Assets:
        digest = self.digest(path)
        if not (assets := self._examined(digest)):
            found = worker.assets(path, digest)
            if isinstance(found, Failure):
                raise Unexamined(f"{who} cannot be examined", found)
            self._memory.add_assets(digest, assets := found)
        return add_sidecars(assets, path)

    def _finding(self, version: str, keeper: str) -> Finding:
        digests = self.digest(version), self.digest(keeper)
        if stored := self._memory.finding(*digests):
            return stored
        found = worker.compare(version, digests[0], keeper, digests[1])
        if isinstance(found, Failure):
            raise Unexamined("It cannot be compared with its keeper", found)
        self._memory.add_finding(*digests, found)
        return found


def _digest(path: str) -> str:
    with Opened(path) as file:
        return file.cached_digest()
