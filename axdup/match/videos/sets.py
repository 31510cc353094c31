"""A round of gathering videos into sets. Each set's first video stands for all of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from axdup.match.versions import Grouper, Leads
from axdup.model.keeper import Content
from axdup.model.pictures import Match
from axdup.model.videos import Video, VideoMatch


@dataclass(frozen=True)
class Round:
    videos: Sequence[Video]  # longest first
    sets: Sequence[list[int]]  # numbers of videos; each set is in order, and so are their firsts
    leads: Leads  # among the sets

    def grouper(self, verify: Callable[[Content, Content], VideoMatch | None]) -> Grouper:
        def verify_plainly(whole: Content, version: Content) -> Match | None:
            match = verify(whole, version)
            return Match(match.kind, match.score) if match else None

        return Grouper(list(map(self._content, self.sets)), self.leads, verify_plainly)

    def merged(self, grouper: Grouper, first_matches: Mapping[int, int]) -> list[list[int]]:
        """The sets after this round."""
        sets = dict(enumerate(self.sets))
        for first, versions in grouper.groups(first_matches).items():
            joining = (sets.pop(version.number) for version in versions)
            sets[first] = sorted(chain(sets[first], *joining))
        return list(sets.values())

    def _content(self, numbers: list[int]) -> Content:
        """With the families of the whole set, so that companions never end up in one."""
        contents = [self.videos[number].content for number in numbers]
        families = frozenset[str]().union(*(content.families for content in contents))
        return contents[0]._replace(families=families)
