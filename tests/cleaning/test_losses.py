"""When a person keeps a version that has less, the plan begins with what would be lost."""

from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st
from PIL import ImageOps

from axdup.catalogue import history
from axdup.catalogue.state_folder import State
from axdup.cleaning.cautions import seconds_lost
from axdup.cleaning.prepare_plan import decisions_for
from axdup.model.report import Member
from axdup.model.review import Decision
from tests.support.helpers import write
from tests.support.keepers import opened, photo, saved, scaled
from tests.support.videos import RATE, encoded, scene


def keep(axdup, names):
    report = history.report_from(State(axdup.state), None)
    choices = []
    for group in report.groups:
        kept = [file.digest for file in group.files if Path(file.path).name in names]
        dropped = [file.digest for file in group.files if file.digest not in kept]
        choices.append((group, Decision(kept, dropped)))
    decisions_for(report, axdup.state).save(choices)


def test_the_plan_says_first_what_a_choice_loses(axdup, root):
    footage = scene(1, 8)
    files = {
        "whole.mp4": encoded(footage),
        "clip.mp4": encoded(footage[2 * RATE : 6 * RATE]),
        "original.jpg": saved(photo(1), quality=92),
        "small.jpg": saved(scaled(photo(1), 0.5)),
        "full.jpg": saved(photo(2), quality=92),
        "mirror.jpg": saved(ImageOps.mirror(photo(2)), quality=92),
        "best.jpg": saved(photo(3), quality=92),
        "plain.jpg": saved(scaled(opened(saved(photo(3), quality=92)), 0.5)),
    }
    write(root, files)
    axdup("scan", root, "--similar", "--videos")
    keep(axdup, {"clip.mp4", "small.jpg", "mirror.jpg", "best.jpg"})

    def losses(*options):
        first, _, _ = axdup("clean", *options).partition("\n\n")
        said = [line.removeprefix("Warning: ") for line in first.splitlines()]
        assert axdup.json("clean", *options)["warnings"] == said
        lost = (line.replace(f"{root}/", "").split(" stays. That loses: ") for line in said)
        return {who.removeprefix("By your choice, "): what for who, what in lost}

    lost = losses()
    assert lost.pop("full.jpg goes and mirror.jpg").startswith("a version that may not be lesser")
    assert lost == {
        "whole.mp4 goes and clip.mp4": "0:04.0 of its 0:08.0 of video.",
        "original.jpg goes and small.jpg": "its size of 480 x 320, for 240 x 160.",
    }
    assert "original.jpg goes and small.jpg" in losses("--carry")
    axdup("clean", "--apply", "--quiet")
    assert "0:04.0 of its 0:08.0 of video" in axdup.err


_SPANS = st.tuples(st.integers(0, 12), st.integers(1, 12))


@given(_SPANS, st.lists(_SPANS, min_size=1, max_size=4))
def test_the_seconds_lost_are_those_that_no_kept_video_plays(dropped, kept):
    def video(span):
        return Member("", 0, False, start=span[0], seconds=span[1])

    def played(span):
        return set(range(span[0], sum(span)))

    lost = played(dropped).difference(*map(played, kept))
    assert seconds_lost(video(dropped), map(video, kept)) == len(lost)
