"""Judge a video beside its keeper, from the two files as they are now."""

from typing import TypeVar

from axdup.match.videos.examiner import File, VideoFacts, VideoMemory
from axdup.model.assets import Assets
from axdup.model.pictures import Failure
from axdup.model.rule import Judgement, Unexamined, objection_to_assets
from axdup.model.video_rule import (
    VideoFinding,
    has_same_streams,
    objection_to_merit,
    objection_to_traits,
    video_judgement_of,
)

_Fact = TypeVar("_Fact")
_UNCOMPARED = "It cannot be compared with its keeper"


class VideoJudge:
    """What is cheap to ask comes first, since the last question decodes both videos whole."""

    def __init__(self, memory: VideoMemory) -> None:
        self._facts = VideoFacts(memory)

    def judge(self, version: File, keeper: File) -> Judgement:
        facts = self._facts
        outline = _known(facts.outline(version), "It cannot be examined")
        keepers = _known(facts.outline(keeper), "Its keeper cannot be examined")
        traits = outline.traits, keepers.traits
        if objection := objection_to_traits(*traits):
            return Judgement(objection)
        assets = self.assets(version, "It"), self.assets(keeper, "Its keeper")
        if objection := objection_to_assets(*assets):
            return Judgement(objection)
        if has_same_streams(outline, keepers):
            return video_judgement_of(VideoFinding.EQUAL, *assets)
        kinship = _known(facts.kinship(version, keeper, *traits), _UNCOMPARED)
        if objection := objection_to_merit(*traits, kinship, *assets):
            return Judgement(objection)
        finding = _known(facts.finding(version, keeper, *traits), _UNCOMPARED)
        return video_judgement_of(finding, *assets)

    def assets(self, file: File, who: str) -> Assets:
        return _known(self._facts.assets(file), f"{who} cannot be examined")


def _known(fact: _Fact | Failure, what: str) -> _Fact:
    if isinstance(fact, Failure):
        raise Unexamined(what, fact)
    return fact
