"""What a video has that a remux or a re-encode of it loses, and what its packets tell."""

import io
import pkgutil
from dataclasses import replace

import pytest
from blake3 import blake3

from axdup.catalogue.video_store import VideoStore
from axdup.match.examiner import VideoExaminer
from axdup.match.judge_version import judge_video
from axdup.match.versions import Notes
from axdup.match.videos.best_video import VideoKeepers
from axdup.media.videos import video_calls
from axdup.media.videos.outline import outline
from axdup.media.videos.payloads import payload_of
from axdup.media.videos.video_assets import assets
from axdup.model.assets import Assets, Container, Sound, Tracks, holds
from axdup.model.keeper import Chooser, Content, Copy
from axdup.model.places import Places
from axdup.model.video_rule import has_same_streams, objection_to_merit, seems_converted
from axdup.model.videos import EncodingClues, Video, VideoMatch
from tests.support.videos import box, encoded, opened, remuxed, scene, scribbled, with_box

FOOTAGE = scene(1, 1.5, (96, 72))
PLAIN = encoded(FOOTAGE, sound=1, key_seconds=9)
SPHERICAL = bytes.fromhex("ffcc8263f8554a938814587a02521fdd")
SAMPLES = "moov trak mdia minf stbl stsd avc1"


def assets_of(data):
    return assets(io.BytesIO(data))


def outline_of(data):
    return outline(io.BytesIO(data))


@pytest.fixture
def settle(root, tmp_path, monkeypatch):
    """Gives the members of one group, the keeper first, and the rule's word on a pair of them."""

    def call(_returns, function, files, *arguments, seconds=0):  # here, to spare starting a child
        readers = [io.BytesIO((root / path).read_bytes()) for path, _ in files]
        return pkgutil.resolve_name(function)(*readers, *arguments)

    def settled(files):
        named, videos = {}, []
        for name, data in files.items():
            (root / name).write_bytes(data)
            named[name] = path, digest = str(root / name), blake3(data).hexdigest()
            content = Content(digest, len(data), Copy(path, 0), frozenset())
            videos.append(Video(content, examiner.outline(named[name]).traits))
        chooser = Chooser(Places((str(root),)), ())
        keepers = VideoKeepers(store, chooser, lambda *_: VideoMatch("same-video", 1), Notes())
        (group,) = keepers.groups(videos)
        members = {file.path.removeprefix(f"{root}/"): file for file in group.files}
        return members, lambda *pair: judge_video(examiner, *map(named.get, pair)).why_it_stays

    monkeypatch.setattr(video_calls, "call", call)
    with VideoStore(str(tmp_path)) as store:
        examiner = VideoExaminer(store)
        yield settled


@pytest.mark.parametrize(
    ("better", "worse", "reason", "held"),
    [
        ({"sound": 1, "sample_rate": 48_000}, {"sound": 1}, "has the better sound", "better sound"),
        ({"sound": 1}, {"sound": 0}, "has sound", "sound"),
    ],
)
def test_the_better_sound_is_kept(settle, better, worse, reason, held):
    members, why = settle({"a.mp4": encoded(FOOTAGE, **worse), "b.mp4": encoded(FOOTAGE, **better)})
    assert (next(iter(members)), members["b.mp4"].reason) == ("b.mp4", reason)
    assert why("b.mp4", "a.mp4") == f"It has what its keeper lacks: {held}"
    assert why("a.mp4", "b.mp4") is None


def sounding(*figures):
    return Assets(container=Container(tracks=Tracks(Sound(*figures))))


@pytest.mark.parametrize(
    ("ours", "theirs", "held"),
    [
        ((2, 48_000, 96_000), (1, 48_000, 96_000), ("better sound",)),
        ((2, 48_000, 96_000), (2, 22_050, 96_000), ("better sound",)),
        ((2, 48_000, 96_000), (2, 48_000, 32_000), ("better sound",)),
        ((2, 48_000, 128_000), (2, 44_100, 64_000), ()),  # as an ordinary re-encode has it
    ],
)
def test_only_clearly_better_sound_is_an_asset(ours, theirs, held):
    assert holds(sounding(*ours), sounding(*theirs)) == held
    assert holds(sounding(*theirs), sounding(*ours)) == ()


def test_more_bits_of_sound_count_unless_the_picture_shows_a_re_encode():
    traits, clues = outline_of(PLAIN).traits, EncodingClues(close=True)
    sounds = sounding(2, 48_000, 256_000), sounding(2, 48_000, 96_000)
    assert "sound is less compressed" in objection_to_merit(traits, traits, clues, *sounds)
    crushed = replace(traits, picture_bytes=traits.picture_bytes // 2)
    assert objection_to_merit(crushed, traits, clues, *sounds) is None


RICHER = {
    "dvvC": (
        with_box(PLAIN, SAMPLES, box("dvvC", b"\1\0\x10\x25\x40" + bytes(19))),
        "Dolby Vision",
    ),
    "st3d": (with_box(PLAIN, SAMPLES, box("st3d", bytes(4) + b"\1")), "stereo 3D"),
    "360": (with_box(PLAIN, "moov trak", box("uuid", SPHERICAL + b"<a/>")), "spherical projection"),
    "box": (PLAIN + box("sefd", b"depth"), "the box sefd"),
    "trailer": (PLAIN + bytes(20) + b"gyroscope", "bytes after the video's end"),
    "after many": (PLAIN + box("free") * 300 + b"gps", "bytes after the video's end"),
    "Xtra": (with_box(PLAIN, "moov udta", box("Xtra", b"WM/Category")), "the tag Xtra"),
    "dscp": (with_box(PLAIN, "moov udta", box("dscp", bytes(6) + b"Lake\0")), "the tag dscp"),
    "synopsis": (remuxed(PLAIN, tags={"synopsis": "A long day"}), "the tag synopsis"),
    "mkv": (remuxed(PLAIN, "mkv", tags={"artist": "Ann"}), "artist"),
}


@pytest.mark.parametrize("case", RICHER)
def test_what_a_remux_drops_is_an_asset(case):
    data, name = RICHER[case]
    rich, plain = assets_of(data), assets_of(PLAIN)
    assert holds(rich, plain) == (name,)
    assert holds(plain, rich) == holds(rich, rich) == ()


def test_padding_and_a_messengers_mark_are_no_assets():
    marked = PLAIN + box("beam", b"\1") + box("free", bytes(3)) * 300 + bytes(99)
    assert holds(assets_of(marked), assets_of(PLAIN)) == ()


def test_a_second_caption_is_an_asset_and_a_tag_is_the_same_in_any_container():
    tags = {"description": "Lake", "comment": "Cold", "artist": "Ann"}
    tagged = assets_of(remuxed(PLAIN, tags=tags))
    assert holds(tagged, assets_of(remuxed(PLAIN, tags=tags | {"comment": ""}))) == (
        "the tag comment",
    )
    other = assets_of(remuxed(PLAIN, "mkv", tags=tags))
    assert holds(tagged, other) == holds(other, tagged) == ()


def test_footage_that_an_edit_list_hides_is_an_asset_unless_the_keeper_has_it():
    trimmed = assets_of(remuxed(PLAIN, start=0.75))
    assert holds(trimmed, assets_of(encoded(FOOTAGE[15:], sound=1))) == ("hidden footage",)
    assert holds(trimmed, assets_of(remuxed(PLAIN, "mov", start=0.75))) == ()
    assert holds(trimmed, assets_of(PLAIN)) == ()
    assert not assets_of(remuxed(PLAIN, start=0.2)).container.tracks.footage.hidden


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_a_remux_to_or_from_mts_has_the_same_streams(codec):
    original = encoded(FOOTAGE, codec=codec, sound=1)
    mts = remuxed(original, "ts")
    for data in mts, remuxed(mts):
        assert has_same_streams(outline_of(data), outline_of(original))
    assert not seems_converted(assets_of(original), assets_of(mts))


@pytest.mark.parametrize(("start", "end"), [(0.67, 1), (0.5, 0.52)])
def test_zeros_in_place_of_packets_are_damage(start, end):
    data = bytearray(encoded(FOOTAGE, key_seconds=9))
    first, last = (round(share * len(data)) for share in (start, end))
    data[first:last] = bytes(last - first)
    assert outline_of(data).traits.damage == "partly overwritten with zeros"


@pytest.mark.parametrize(("padded", "is_zeroed"), [(0, False), (1, True), (30, False)])
def test_zeros_at_a_packets_end_are_damage_unless_they_are_a_habit(padded, is_zeroed):
    with opened(PLAIN) as container:
        payload = payload_of(container.streams.video[0])
        for number, packet in enumerate(container.demux(video=0)):
            payload.add(bytes(packet) + bytes(100 if number < padded else 0))
    assert payload.is_zeroed == is_zeroed


def test_a_keeper_that_played_with_errors_is_not_chosen_again(settle):
    data = encoded(FOOTAGE, crf=12, key_seconds=9)
    files = {"a.mp4": scribbled(data), "b.mp4": encoded(FOOTAGE, crf=24)}
    members, why = settle(files)
    assert list(members) == ["a.mp4", "b.mp4"]
    assert "keeper is damaged" in why("b.mp4", "a.mp4")
    members, _ = settle(files)
    assert (next(iter(members)), members["b.mp4"].reason) == ("b.mp4", "not damaged")
    assert members["a.mp4"].damaged == "it plays with errors"
