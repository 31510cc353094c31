"""The keeper among videos, and what each holds. Matching is given, so only the choice is tested."""

import io
import subprocess

import av
import numpy as np
import pytest
from blake3 import blake3

from axdup.catalogue.video_store import VideoStore
from axdup.match.versions import Notes
from axdup.match.videos.best_video import VideoKeepers
from axdup.media.videos.outline import outline
from axdup.media.videos.video_assets import assets
from axdup.model.assets import Camera, Place, holds
from axdup.model.keeper import Chooser, Content, Copy
from axdup.model.places import Places
from axdup.model.videos import Video, VideoMatch
from tests.support.helpers import need, write
from tests.support.keepers import xmp
from tests.support.videos import encoded, remuxed, scaled, scene, with_bars

FOOTAGE = scene(1, 1.5, (192, 144))
ORIGINAL = encoded(FOOTAGE, sound=1)
MUTE = encoded(FOOTAGE)
SMALL = encoded(scaled(FOOTAGE, (128, 96)), sound=1)
PHONE = {
    "com.apple.quicktime.make": "Apple",
    "com.apple.quicktime.model": "iPhone 12",
    "com.apple.quicktime.creationdate": "2020-01-02T04:04:05+0100",
    "com.apple.quicktime.location.ISO6709": "+48.8000+002.3000+035.000/",
}


@pytest.fixture
def members(root, tmp_path):
    def settle(files, rules=()):
        write(root, files)
        videos = {}
        for name, data in files.items():
            if not name.endswith(".xmp"):
                copy = Copy(str(root / name), 0)
                content = Content(blake3(data).hexdigest(), len(data), copy, frozenset())
                videos[content] = Video(content, outline(io.BytesIO(data)).traits)

        def verify(whole, version):
            lost = videos[whole].traits.seconds - videos[version].traits.seconds
            return VideoMatch("part-of", 1, lost) if lost > 0.3 else VideoMatch("same-video", 1)

        with VideoStore(str(tmp_path)) as store:
            notes = Notes()
            keepers = VideoKeepers(store, Chooser(Places((str(root),)), rules), verify, notes)
            (group,) = keepers.groups(list(videos.values()))
        assert not notes.skipped
        return {file.path.removeprefix(f"{root}/"): file for file in group.files}

    return settle


def decoded(data):
    with av.open(io.BytesIO(data)) as container:
        return np.stack([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)])


RIVALS = {
    "has sound": lambda: (SMALL, MUTE),
    "the highest resolution": lambda: (ORIGINAL, remuxed(SMALL, tags=PHONE)),
    "the other is an enlargement": lambda: (MUTE, encoded(scaled(FOOTAGE, (384, 288)))),
    "the highest frame rate": lambda: (MUTE, encoded(FOOTAGE, rate=10, crf=12)),
    "the other repeats frames": lambda: (MUTE, encoded(FOOTAGE, rate=40, crf=18)),
    "has no bars": lambda: (MUTE, encoded(with_bars(FOOTAGE, sides=32), crf=16)),
    "the least compressed": lambda: (MUTE, encoded(FOOTAGE, crf=36, tags=PHONE)),
    "has the camera's tags": lambda: (
        encoded(FOOTAGE, crf=16, tags=PHONE),
        encoded(FOOTAGE, crf=8),
    ),
    "the camera's own format": lambda: (
        encoded(FOOTAGE, codec="libx265", tags=PHONE),
        encoded(FOOTAGE, crf=12, tags=PHONE),
    ),
    "has the most tags": lambda: (
        remuxed(ORIGINAL, tags={"title": "Hi"}),
        remuxed(ORIGINAL, "mkv"),
    ),
    "the other was encoded again from it": lambda: (
        encoded(FOOTAGE, crf=26),
        encoded(decoded(encoded(FOOTAGE, crf=26)), crf=16),
    ),
    "the complete one": lambda: (SMALL, encoded(FOOTAGE[10:], sound=1)),
    "not damaged": lambda: (SMALL, ORIGINAL[: len(ORIGINAL) * 6 // 10]),
}


@pytest.mark.parametrize("reason", RIVALS)
def test_the_keeper(members, reason):
    better, worse = RIVALS[reason]()
    found = members({"a.mp4": worse, "b.mp4": better})
    assert (next(iter(found)), found["b.mp4"].reason) == ("b.mp4", reason)


def test_a_rule_chooses_only_among_complete_videos_and_gives_up_no_resolution(members):
    files = {"1.mp4": ORIGINAL, "mine/part.mp4": encoded(FOOTAGE[10:]), "mine/small.mp4": SMALL}
    found = members(files, ["mine"])
    assert [name for name, file in found.items() if file.keep] == ["mine/small.mp4", "1.mp4"]
    assert found["1.mp4"].reason == "has a higher resolution than the keeper"
    part = found["mine/part.mp4"]
    assert (part.kind, part.seconds, part.start, part.lacks) == ("part-of", 1, 0.5, ("sound",))


def test_a_version_holds_its_tags_and_those_of_its_sidecar(members):
    files = {"1.mp4": ORIGINAL, "2.mp4": remuxed(SMALL, tags=PHONE), "2.mp4.xmp": xmp(rating=4)}
    version = members(files)["2.mp4"]
    assert version.holds == ("date", "camera", "place", "rating")
    assert version.lacks == ("resolution",)


@pytest.mark.parametrize("container", ["mov", "mkv"])
def test_a_phones_tags_are_read(container):
    tags = assets(io.BytesIO(remuxed(SMALL, container, tags=PHONE))).tags
    assert tags.taken.time.isoformat() == "2020-01-02T04:04:05+01:00"
    assert (tags.camera, tags.place) == (Camera("Apple", "iPhone 12"), Place(48.8, 2.3, 35))


@pytest.mark.parametrize(
    ("written", "place"),
    [
        ("-33.5+151.25/", Place(-33.5, 151.25)),
        ("+4830-00215.0/", Place(48.5, -2.25)),
        ("+00.0000+000.0000/", None),
        ("Paris", None),
    ],
)
def test_places(written, place):
    assert assets(io.BytesIO(remuxed(SMALL, "mkv", tags={"location": written}))).tags.place == place


def test_further_tracks_are_assets(root):
    need("ffmpeg")
    chapters = b";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/1\nSTART=0\nEND=1\ntitle=One\n"
    write(root, {"1.mp4": SMALL, "s.srt": b"1\n0:0:0,0 --> 0:0:1,0\nHi\n", "c.txt": chapters})
    command = (
        "ffmpeg -v error -i 1.mp4 -i s.srt -i c.txt -map 0 -map 0:a -map 1 -map_chapters 2"
        " -c copy -c:s mov_text -c:a:0 aac -ac:a:0 6"
        " -bsf:v h264_metadata=transfer_characteristics=18 2.mp4"
    )
    subprocess.run(command.split(), cwd=root, check=True)
    rich, plain = (assets(io.BytesIO((root / name).read_bytes())) for name in ("2.mp4", "1.mp4"))
    assert holds(rich, plain) == ("HDR", "surround sound", "chapters", "sound tracks", "subtitles")
    assert holds(plain, rich) == holds(rich, rich) == ()
