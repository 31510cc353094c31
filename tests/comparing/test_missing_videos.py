"""`missing --videos` and `import --videos`."""

import os

import axdup as api
from tests.support.derived import saved
from tests.support.helpers import write
from tests.support.pictures import picture
from tests.support.videos import encoded, remuxed, scaled, scene


def names(paths):
    return sorted(map(os.path.basename, paths))


def test_a_video_is_there_as_a_better_version_but_never_as_another_cut(axdup, root):
    one, two, three, four = (scene(seed, 4, (192, 144)) for seed in range(4))
    first, live = encoded(one), encoded(four)
    card = {
        "small.mp4": encoded(scaled(one, (160, 120)), crf=25),
        "remux.mkv": remuxed(first, "mkv"),
        "part.mp4": encoded(one[20:]),
        "whole.mp4": encoded(two),
        "sound.mp4": encoded(three, sound=1),
        "live.mov": remuxed(live, "mov"),
        "live.jpg": saved(picture(9)),
    }
    archive = {"1.mp4": first, "2.mp4": encoded(two[:60]), "3.mp4": encoded(three)}
    write(root / "card", card)
    write(root / "nas", archive | {"4.mp4": live})
    new = ["live.jpg", "part.mp4", "sound.mp4", "whole.mp4"]

    report = axdup.json("missing", root / "card", "--in", root / "nas", "--videos", expect=1)
    assert names(file["path"] for file in report["missing"]) == new
    kinds = {os.path.basename(file["path"]): file["kind"] for file in report["versions"]}
    assert kinds == {
        "live.mov": "same-streams",
        "remux.mkv": "same-streams",
        "small.mp4": "same-video",
    }

    done = api.import_files(root / "card", root / "nas", videos=True, apply=True, state=axdup.state)
    copied = (operation.path for operation in done.operations if operation.action == "copy")
    assert names(copied) == sorted([*new, "live.mov"])
    assert names(file.path for file in done.present) == ["remux.mkv", "small.mp4"]
    assert "3.mp4" in names(file.path for file in done.superseded)
    assert "2.mp4" not in names(file.path for file in done.superseded)
    assert done.safe
