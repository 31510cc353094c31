"""Every part of a video is accounted for, in each container, whether axdup knows it or not."""

import io
import random
import re
import string
import struct
import subprocess
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from axdup.media.videos.video_assets import assets
from axdup.model.assets import cannot_be_carried, holds
from tests.support.helpers import need
from tests.support.videos import box, encoded, remuxed, scene, with_box

PLAIN = encoded(scene(1, 0.5, (64, 48)), sound=1, sample_rate=44_100)
SECRET = b"Grandma's 80th, filmed by Ann"
FORMATS = {
    "mp4": "",
    "mov": "-c copy",
    "fragments.mp4": "-c copy -movflags frag_keyframe+empty_moov",
    "mkv": "-c copy",
    "live.mkv": "-c copy -live 1",
    "webm": "-c:v libvpx",
    "avi": "",
    "mjpeg.avi": "-c:v mjpeg",
    "wmv": "",
    "flv": "-c copy",
    "ts": "-c copy",
    "m2ts": "-c:v copy",
    "mpg": "",
    "vob": "",
}


@cache
def assets_of(data):
    return assets(io.BytesIO(data))


def held(version, keeper=PLAIN):
    return holds(assets_of(version), assets_of(keeper))


def converted(folder, outputs):
    """In one run of ffmpeg, which is slow to start."""
    (folder / "plain").write_bytes(PLAIN)
    arguments = [word for name in outputs for word in (*outputs[name].split(), f"1.{name}")]
    command = [need("ffmpeg"), "-v", "error", "-i", "plain", *arguments]
    subprocess.run(command, cwd=folder, check=True)
    return {name: (folder / f"1.{name}").read_bytes() for name in outputs}


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return converted(tmp_path_factory.mktemp("plain"), FORMATS)


@pytest.mark.parametrize("name", FORMATS)
def test_a_plain_conversion_has_no_part_until_bytes_follow_its_end(plain, name):
    assert assets(io.BytesIO(plain[name])).parts == ()
    assert assets(io.BytesIO(plain[name] + bytes(300))).parts == ()
    assert held(plain[name] + SECRET, plain[name]) == ("bytes after the video's end",)


def test_a_tag_counts_in_every_container_that_can_hold_it(tmp_path):
    names = "mp4", "mov", "mkv", "avi", "wmv", "flv"
    options = dict.fromkeys(names, "-metadata genre=Wedding") | {"ts": "-metadata title=Wedding"}
    tagged = converted(tmp_path, options | {"ogv": ""})
    for name in names:
        assert "the tag genre" in held(tagged[name]), name
        assert "the tag genre" not in held(tagged[name], tagged["mp4"]), name
    assert "tables of a broadcast or a camcorder" in held(tagged["ts"])
    assert "bytes that cannot be taken apart" in held(tagged["ogv"])


def test_a_text_counts_under_its_own_name_and_on_any_track(tmp_path):
    director, writer = (
        remuxed(PLAIN, "mkv", tags={name: "Ann"}) for name in ("director", "writer")
    )
    assert held(director, writer) == ("the tag director",)
    titles = {"mkv": "s:a title=Commentary", "mp4": "s:v handler_name=Ann"}
    made = converted(tmp_path, {name: f"-c copy -metadata:{titles[name]}" for name in titles})
    assert held(made["mkv"]) == ("the audio track's tag title",)
    assert held(made["mp4"]) == ("the video track's tag handler_name",)


def overwritten(data, mark, new, offset=0):
    start = data.index(mark) + offset
    return data[:start] + new + data[start + len(new) :]


def in_last_packets(data):
    """In an mp4 whose index comes first."""
    start = data.index(b"mdat") - 4
    return data[:start] + box("mdat", data[start + 8 :] + SECRET)


HIDDEN = {
    "mdat": (None, in_last_packets, "bytes between the packets"),
    "free": (None, lambda data: data + box("free", SECRET), "data in its padding"),
    "table": (
        None,
        lambda data: with_box(data, "moov trak mdia minf stbl", box("abcd", SECRET)),
        "the box abcd",
    ),
    "description": (
        None,
        lambda data: with_box(data, "moov trak mdia minf stbl stsd avc1", box("abcd", SECRET)),
        "the box abcd",
    ),
    "volume": ("mov", lambda data: overwritten(data, b"mvhd", b"\0\x40", 28), "settings for a"),
    "message": ("ts", lambda data: overwritten(data, b"x264 - core", SECRET), "among its frames"),
    "user data": ("avi", lambda d: overwritten(d, b"\0\0\1\xb2", b"Ann", 4), "among its frames"),
    "comment": ("mjpeg.avi", lambda d: overwritten(d, b"Lavc", b"Ann"), "among its frames"),
    "chunk": ("avi", lambda data: overwritten(data, b"JUNK", b"abcd"), "the chunk abcd"),
    "junk": ("avi", lambda data: overwritten(data, b"JUNK", SECRET, 40), "data in its padding"),
    "element": ("mkv", lambda data: overwritten(data, b"\x57\x41", b"\x57\x42"), "element 5742"),
    "object": ("wmv", lambda data: overwritten(data, b"\x40\x52\xd1\x86", b"abcd"), "the object"),
    "script": (
        "flv",
        lambda data: data + b"\x12" + len(SECRET).to_bytes(3) + bytes(7) + SECRET + bytes(4),
        "a script",
    ),
    "packet": ("ts", lambda data: data + b"G\x12\x34\x10" + SECRET.ljust(184), "tables of a"),
    "private": (
        "mpg",
        lambda data: data + b"\0\0\1\xf4" + struct.pack(">H", len(SECRET)) + SECRET,
        "between the packets",
    ),
}


@pytest.mark.parametrize("case", HIDDEN)
def test_what_ffmpeg_passes_over_is_named(plain, case):
    name, hide, words = HIDDEN[case]
    data = plain.get(name, PLAIN)
    assert words in ", ".join(held(hide(data), data))
    assert held(hide(data), hide(data)) == held(data, hide(data)) == ()


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.sampled_from(["moov", "moov trak", "moov trak mdia", "moov trak mdia minf", "moov udta"]),
    st.tuples(*[st.sampled_from(string.ascii_lowercase)] * 3).map("".join).map("Q{}".format),
    st.binary(min_size=1, max_size=20),
)
def test_any_box_anywhere_is_a_part(path, kind, contents):
    (found,) = held(with_box(PLAIN, path, box(kind, contents)))
    assert kind in found


def with_exiftool(folder, video, assignments):
    """A copy of the video for each, or None where exiftool would not write it."""
    (folder / "plain.mp4").write_bytes(video)
    lines = (f"-{one}\n-o\n{n}.mp4\nplain.mp4\n-execute\n" for n, one in enumerate(assignments))
    command = [need("exiftool"), "-@", "-"]
    subprocess.run(command, cwd=folder, input="".join(lines).encode(), capture_output=True)
    made = (folder / f"{number}.mp4" for number in range(len(assignments)))
    return [path.read_bytes() if path.exists() else None for path in made]


def test_rights_in_its_xmp_are_held_and_can_be_carried(plain, tmp_path):
    assignments = "XMP-dc:Rights=Ann", "ItemList:Copyright=Ann"
    in_xmp, in_list = with_exiftool(tmp_path, plain["mp4"], assignments)
    assert held(in_xmp) == held(in_list) == ("copyright",)
    assert held(in_xmp, in_list) == ()
    assert cannot_be_carried(assets(io.BytesIO(in_xmp)), assets(io.BytesIO(PLAIN))) == ()


def test_a_date_in_any_header_counts(plain, tmp_path):
    dates = "CreateDate=1965", "CreateDate=1985", "TrackCreateDate=2011", "MediaModifyDate=2011"
    assignments = [f"QuickTime:{date}:02:03 04:05:06" for date in dates]
    assert all(held(data) for data in with_exiftool(tmp_path, plain["mp4"], assignments))


def writable(group):
    """An assignment for each tag of the group that exiftool can write."""
    command = [need("exiftool"), "-listw", f"-{group}:all"]
    _, _, names = subprocess.run(command, capture_output=True, text=True).stdout.partition("\n")
    for name in names.split():
        is_date = re.search("Date|Year", name)
        yield f"{group}:{name}=2011:02:03 04:05:06" if is_date else f"{group}:{name}#=3"


def test_no_tag_that_exiftool_writes_at_random_is_lost(plain, tmp_path):
    software = "ItemList:Encoder#=3", "Keys:Software#=3"
    known = [one for group in ("ItemList", "Keys", "UserData") for one in writable(group)]
    known = [
        one
        for one in known
        if not re.search(r":(Encoder|AndroidVersion|Software\w*|Google\w+)#", one)
    ]
    people = "ItemList:EncodedBy#=3", "UserData:EncoderID#=3"  # which FFmpeg takes for software
    drawn = [*software, *people, *random.Random(1).sample(known, 40)]
    written = zip(drawn, with_exiftool(tmp_path, plain["mp4"], drawn), strict=True)
    changed = {one: data for one, data in written if data and data != plain["mp4"]}
    assert len(changed) > 30
    assert tuple(one for one, data in changed.items() if not held(data)) == software
