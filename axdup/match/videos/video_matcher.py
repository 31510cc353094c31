"""Versions of a video: remuxed, encoded again, or trimmed."""

from collections.abc import Iterable, Sequence

from axdup.catalogue.video_store import VideoStore
from axdup.fs import progress
from axdup.match.steps import Matcher, Notes, Runner
from axdup.match.versions import Leads, Verify
from axdup.match.videos.best_video import longest_first
from axdup.match.videos.candidates import leads_of_equal_length, leads_of_parts
from axdup.match.videos.keepers import VideoKeepers
from axdup.match.videos.video_verdicts import VideoVerifier
from axdup.media.videos import video_calls
from axdup.model.filetypes import is_video
from axdup.model.keeper import Content
from axdup.model.pictures import Failure
from axdup.model.videos import Video

_SEARCHES = (leads_of_equal_length, leads_of_parts)  # one for each round


class VideoMatcher(Matcher[Video, VideoStore]):
    UNIT = " videos"
    FINGERPRINTING = "Outlining"
    BATCH = 4

    def store(self) -> VideoStore:
        return VideoStore(self.workdir)

    def is_wanted(self, path: str) -> bool:
        return is_video(path)

    def lacking(self, store: VideoStore, contents: Sequence[Content]) -> list[Content]:
        untried = store.untried([content.digest for content in contents])
        return [content for content in contents if content.digest in untried]

    def fingerprint(self, store: VideoStore, content: Content) -> Failure | None:
        result = video_calls.outline(content.copy.path, content.digest)
        store.add_outline(content.digest, result)
        return result if isinstance(result, Failure) else None

    def ranked(self, store: VideoStore, contents: Iterable[Content]) -> list[Video]:
        known = ((content, store.traits(content.digest)) for content in contents)
        return longest_first(Video(content, traits) for content, traits in known if traits)

    def propose(
        self, store: VideoStore, items: Sequence[Video], turn: int, runner: Runner
    ) -> Leads:
        progress.stage("Searching", unit="")
        return _SEARCHES[turn](store.outlines(video.content.digest for video in items))

    def verifier(self, store: VideoStore, notes: Notes) -> Verify:
        return VideoVerifier(store, notes).verify

    def keepers(self, store: VideoStore, notes: Notes) -> VideoKeepers:
        return VideoKeepers(store, self.chooser, VideoVerifier(store, notes).verify, notes)
