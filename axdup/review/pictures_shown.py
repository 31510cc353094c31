"""Look at the files of a review: their pictures, and how one differs from another."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

from axdup.fs.system import usable_cores
from axdup.media.pictures import picture_calls
from axdup.media.previews import Previews
from axdup.media.read_assets import read_assets
from axdup.model.assets import Assets, Condition
from axdup.model.extras import is_installed
from axdup.model.filetypes import is_raw
from axdup.model.pictures import Failure, Preview, QualityClues, Strip
from axdup.review import differences
from axdup.review.differences import Alignment, Differences, Span
from axdup.review.review import Content, Review, Spot

_SAME_FRAME = Alignment((1, 0, 0, 1, 0, 0))
_STRIP_FRAMES = 10  # for the longest video of a group


class Looker:
    def __init__(self, review: Review) -> None:
        self._review = review
        self._previews = Previews(str(review.state.path))
        self._decoders = ThreadPoolExecutor(min(usable_cores(), 4))  # each holds a whole picture

    def preview(self, spot: Spot, size: str, times: Sequence[float] = ()) -> Preview | Failure:
        return self.preview_of(self._review.content(*spot), size, times)

    def preview_of(
        self, content: Content, size: str, times: Sequence[float] = ()
    ) -> Preview | Failure:
        digest, paths = content
        if found := self._previews.cached(digest, size, times):
            return found
        return self._decoders.submit(self._previews.make, digest, size, paths, times).result()

    def span(self, spot: Spot) -> Span | None:
        """None unless it is a version of a video."""
        file = self._review.groups[spot.number].files[spot.place]
        return Span(file.start or 0, file.seconds) if file.seconds else None

    def strip(self, spot: Spot) -> Preview | Failure:
        """Evenly spaced frames. A shorter video has fewer, so that all are to one scale."""
        if not (span := self.span(spot)):
            return Failure("Not a version of a video", lasting=True)
        longest = max(file.seconds or 0 for file in self._review.groups[spot.number].files)
        count = max(1, round(_STRIP_FRAMES * span.seconds / longest))
        times = [round((number + 0.5) * span.seconds / count, 3) for number in range(count)]
        return self.preview(spot, "tiny", times)

    def alignment(self, version: Spot, base: Spot) -> Alignment | None:
        if self._review.content(*version).digest == self._review.content(*base).digest:
            return _SAME_FRAME
        if not is_installed("similar"):
            return None
        our_times, their_times = self._shared_moment(version, base)
        ours = self.preview(version, "large", our_times)
        theirs = self.preview(base, "large", their_times)
        if isinstance(ours, Failure) or isinstance(theirs, Failure):
            return None
        return self._decoders.submit(_align, theirs.jpeg, ours.jpeg).result()

    def _shared_moment(self, one: Spot, other: Spot) -> tuple[list[float], list[float]]:
        """The middle of what two videos both show, as a time in each."""
        ours, theirs = self.span(one), self.span(other)
        if not (ours and theirs):
            return [], []
        end = min(ours.start + ours.seconds, theirs.start + theirs.seconds)
        middle = (max(ours.start, theirs.start) + end) / 2
        return [max(0, middle - ours.start)], [max(0, middle - theirs.start)]

    def differences(self, version: Spot, base: Spot) -> Differences:
        words: list[str] = []
        our_assets, their_assets = self._decoders.map(self._assets, (version, base))
        ours, theirs = self.preview(version, "small"), self.preview(base, "small")
        if isinstance(ours, Preview) and isinstance(theirs, Preview):
            sizes = (ours.width, ours.height), (theirs.width, theirs.height)
            looks = self._looks((version, base), (ours, theirs), (our_assets, their_assets))
            words += differences.picture_words(self.alignment(version, base), *sizes, looks)
        if (our_span := self.span(version)) and (their_span := self.span(base)):
            words += differences.length_words(our_span, their_span)
        if isinstance(our_assets, Failure):
            return Differences(words, [], our_assets.reason)
        if isinstance(their_assets, Failure):
            return Differences(words, [], their_assets.reason)
        words += differences.asset_words(our_assets, their_assets)
        return Differences(words, differences.tag_rows(our_assets, their_assets))

    def _looks(
        self, spots: Sequence[Spot], previews: Sequence[Preview], assets: Sequence[Assets | Failure]
    ) -> list[str]:
        """The words for the colour and the quality of the first of two pictures."""
        # These are slow to load.
        from axdup.match.pictures import looks
        from axdup.media.pictures.compare_quality import compare_quality
        from axdup.media.pictures.fingerprint import fingerprint

        if self.span(spots[0]):  # the previews of two videos may be of different scenes
            return []
        ours, theirs = (fingerprint(preview.jpeg, "preview.jpg") for preview in previews)
        strips = self._decoders.map(self._rows, spots, (looks.turn_between(ours, theirs), 0))
        found = [strip for strip in strips if isinstance(strip, Strip)]
        clues = compare_quality(*found) if len(found) == 2 else QualityClues()
        one, other = (Condition() if isinstance(x, Failure) else x.condition for x in assets)
        colour = differences.colour_words(ours.traits.coloured, theirs.traits.coloured)
        return [*colour, *looks.quality_words(one, other, clues)]

    def _rows(self, spot: Spot, turn: int) -> Strip | Failure | None:
        """None for a RAW file, whose embedded preview says nothing of its quality."""
        path, digest = self._review.path(*spot), self._review.content(*spot).digest
        return None if is_raw(path) else picture_calls.strip(path, digest, turn)

    def _assets(self, spot: Spot) -> Assets | Failure:
        return read_assets(self._review.path(*spot), self._review.content(*spot).digest)


@lru_cache(8)  # the page asks for the alignment, and then for the words
def _align(base: bytes, version: bytes) -> Alignment | None:
    from axdup.review.alignment import align  # OpenCV is optional, and slow to load

    return align(base, version)
