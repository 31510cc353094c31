"""A changed file is damaged, edited or unexplained, by its bytes and those of a good copy."""

import random
from functools import cache

import pytest
from blake3 import blake3
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from axdup.media import soundness
from axdup.media.judge_change import judge_change
from axdup.model.changes import Hint, Kind, hint_of_dates
from tests.support import videos
from tests.support.cameras import shot
from tests.support.formats import CLIP, exiftool, saved
from tests.support.pictures import picture
from tests.support.raw import dng_with_preview

IMAGE = picture(1, 160, 120)
XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><a rating="3"/></x:xmpmeta>'
DATED = ("jpg", "png", "webp", "heic", "tif", "dng", "mp4")
NOT_EDITED = Kind.DAMAGED, Kind.UNEXPLAINED


def noise(size):
    return random.Random(size).randbytes(size)


def flipped(data, place=None):
    place = len(data) * 2 // 3 if place is None else place
    return data[:place] + bytes([data[place] ^ 16]) + data[place + 1 :]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """By type: the right bytes, and those that `exiftool` gave another year."""
    folder, clip = tmp_path_factory.mktemp("files"), videos.clip(1, 1)
    made = {
        "jpg": shot(IMAGE),
        "png": saved(IMAGE, "PNG"),
        "webp": saved(IMAGE, "WEBP", quality=95),
        "heic": saved(IMAGE, "HEIF", quality=90),
        "tif": saved(IMAGE, "TIFF"),
        "dng": dng_with_preview(IMAGE, IMAGE.reduce(4)),
        "mp4": clip,
    }
    for kind, data in made.items():
        (folder / f"a.{kind}").write_bytes(data)
    years = []
    for year in 2008, 2012:
        exiftool(f"-AllDates={year}:05:06 07:08:09", folder)
        years.append({kind: (folder / f"a.{kind}").read_bytes() for kind in made})
    found = {kind: (years[0][kind], years[1][kind]) for kind in made}
    return found | {"mts": (videos.remuxed(clip, "ts"), None)}


@pytest.fixture
def judge(tmp_path):
    @cache
    def kind_of(kind, right, now, hint=Hint.SAME_DATE, has_copy=True):
        path, copy, bad = (tmp_path / f"{name}.{kind}" for name in ("file", "copy", "bad"))
        for place, data in (path, now), (copy, right), (bad, now):
            place.write_bytes(data)
        copies = [str(tmp_path / "gone"), str(bad), *[str(copy)] * has_copy]
        digests = blake3(now).hexdigest(), blake3(right).hexdigest()
        return judge_change(str(path), *digests, len(right), copies, hint).kind

    return kind_of


@pytest.mark.parametrize("kind", [*DATED, "mts"])
def test_what_is_empty_noise_or_struck_in_its_picture_is_damaged(files, judge, kind):
    right, _ = files[kind]
    for now in b"", noise(len(right)), noise(len(right) + 9), bytes(len(right)):
        assert judge(kind, right, now, Hint.NEW_DATE, has_copy=False) == Kind.DAMAGED
    struck = flipped(right)
    assert judge(kind, right, struck) == Kind.DAMAGED
    assert judge(kind, right, struck, Hint.NEW_DATE) in NOT_EDITED
    assert judge(kind, right, struck, Hint.NEW_DATE, has_copy=False) in NOT_EDITED
    cut = right[: len(right) * 2 // 3 | 1]
    for has_copy in True, False:
        assert judge(kind, right, cut, has_copy=has_copy) == Kind.DAMAGED


@pytest.mark.parametrize("kind", DATED)
def test_a_corrected_date_is_never_damage(files, judge, kind):
    right, now = files[kind]
    assert len(right) == len(now)
    assert judge(kind, right, now) == Kind.EDITED
    assert judge(kind, right, now, Hint.UNTOUCHED) == Kind.UNEXPLAINED
    assert judge(kind, right, now, has_copy=False) == Kind.UNEXPLAINED


def test_what_a_program_wrote_anew_is_edited(files, judge):
    right, smaller = files["jpg"][0], saved(IMAGE, "JPEG", quality=50)
    for has_copy in True, False:
        assert judge("jpg", right, smaller, has_copy=has_copy) == Kind.EDITED
        assert judge("jpg", right, files["png"][0], has_copy=has_copy) == Kind.EDITED
        assert judge("mp4", files["mp4"][0], videos.clip(2, 0.5), has_copy=has_copy) == Kind.EDITED
    assert judge("jpg", right, smaller.ljust(len(right), b"\0")) == Kind.EDITED


def test_what_may_be_either_is_unexplained(files, judge):
    right = files["jpg"][0]
    thumbnail = right.index(b"\xff\xd8", 2)
    retouched = saved(IMAGE.transpose(Image.Transpose.FLIP_LEFT_RIGHT), "BMP")
    for kind, before, now, hint in [
        ("jpg", right, flipped(right, thumbnail + 900), Hint.NEW_DATE),
        ("jpg", right, right[:20] + bytes(600) + right[620:], Hint.SAME_DATE),
        ("jpg", right + CLIP, right, Hint.NEW_DATE),
        ("jpg", right, right + noise(99), Hint.SAME_DATE),
        ("jpg", right, b"", Hint.PERHAPS_ANOTHER),
        ("bmp", saved(IMAGE, "BMP"), retouched, Hint.NEW_DATE),
    ]:
        assert judge(kind, before, now, hint) == Kind.UNEXPLAINED
    assert judge("jpg", right + CLIP, right + CLIP[:-1] + b"!") == Kind.DAMAGED
    assert judge("jpg", right + CLIP, right + CLIP[:-3], has_copy=False) == Kind.DAMAGED


def test_noise_that_the_decoder_steps_over_is_no_new_encoding(judge):
    right = saved(picture(2), "JPEG", quality=90)
    middle = len(right) // 2
    for marker in b"\xff\xd9", b"\xff\xc4\x01\0", b"\xff\xe5\x01\0":
        for start in 200, middle:
            assert (
                judge("jpg", right, right[:start] + marker + right[start + len(marker) :])
                in NOT_EDITED
            )
    for seed in range(12):
        now = right[:512] + random.Random(seed).randbytes(4096) + right[4608:]
        assert judge("jpg", right, now) == Kind.DAMAGED


def test_a_file_that_was_never_sound_can_still_be_edited(files, judge):
    right, now = (data[:-500] for data in files["jpg"])
    assert judge("jpg", right, now) == Kind.EDITED
    assert judge("jpg", right, noise(len(right) + 1), Hint.NEW_DATE) == Kind.DAMAGED


def test_other_types_go_by_what_can_be_checked_and_then_by_their_times(judge):
    for kind, right in ("xmp", XMP), ("txt", b"rating 3" * 9), ("db", b"\0\1 3"), ("mod", b"go 3"):
        now = right.replace(b"3", b"5")
        assert judge(kind, right, now, Hint.NEW_DATE) == Kind.EDITED
        assert judge(kind, right, now) == Kind.UNEXPLAINED
        assert judge(kind, right, now, Hint.UNTOUCHED) == Kind.DAMAGED
        for lost in b"", bytes(len(right)):
            assert judge(kind, right, lost, Hint.NEW_DATE) == Kind.DAMAGED
    assert judge("xmp", XMP, XMP[:-5], Hint.NEW_DATE) == Kind.DAMAGED
    assert judge("txt", b"words" * 99, noise(495), Hint.NEW_DATE) == Kind.DAMAGED


def test_videos_are_judged_without_the_video_extra(files, judge, monkeypatch):
    monkeypatch.setattr(soundness, "is_installed", lambda _: False)
    right, dated = files["mp4"]
    assert judge("mp4", right, dated) == Kind.EDITED
    assert judge("mp4", right, flipped(right)) == Kind.DAMAGED
    assert judge("mp4", right, right[:-2000], Hint.NEW_DATE, has_copy=False) == Kind.DAMAGED
    stream = files["mts"][0]
    assert judge("mts", stream, stream[:-1880], Hint.NEW_DATE) == Kind.DAMAGED
    assert judge("mts", stream, stream[:-1880], Hint.NEW_DATE, has_copy=False) == Kind.UNEXPLAINED


def test_no_wiped_block_passes_for_an_edit(files, judge):
    @settings(max_examples=30)
    @given(st.sampled_from(DATED[:-1]), st.integers(0, 200), st.sampled_from([bytes, noise]))
    def check(kind, number, filler):
        right = files[kind][0]
        start = number * 512 % len(right)
        now = (right[:start] + filler(512) + right[start + 512 :])[: len(right)]
        assert now == right or judge(kind, right, now) in NOT_EDITED

    check()


def test_a_date_that_was_rounded_or_shifted_is_the_same():
    old, second = 1_600_000_001_234_567_891, 10**9
    for new in old, old // 100 * 100, old // second * second, 1_600_003_602 * second:
        assert hint_of_dates(old, new) == Hint.SAME_DATE
    for new in old + 1_000_003, 1_600_000_004 * second, old + 30 * 3600 * second:
        assert hint_of_dates(old, new) == Hint.NEW_DATE
