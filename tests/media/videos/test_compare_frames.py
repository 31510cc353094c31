"""A video goes only if scaling and compressing its keeper explains its picture."""

import io
import subprocess
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from axdup.media.metadata.capture_time import capture_time
from axdup.model.assets import Assets
from axdup.model.video_rule import has_same_streams, objection_to_merit
from axdup.model.videos import EncodingClues
from tests.media.videos.hard_cases import with_grain
from tests.media.videos.test_losses import outline_of, settle  # noqa: F401
from tests.support.helpers import need
from tests.support.pictures import picture
from tests.support.videos import encoded, scaled, scene

FOOTAGE = scene(1, 1, (160, 120))
ORIGINAL = encoded(FOOTAGE, crf=14)
X264 = "-c:v libx264 -preset veryfast -pix_fmt yuv420p"
TAGGED = Assets(software="Lavf"), Assets(software="Camera")  # as if the first were the conversion


@pytest.fixture
def converted(tmp_path):
    def convert(data, options, extension="mp4"):
        source, target = tmp_path / "source", tmp_path / f"target.{extension}"
        source.write_bytes(data)
        command = [need("ffmpeg"), "-v", "error", "-y", "-filter_threads", "1", "-threads", "1"]
        command += ["-i", source, *options.split(), "-threads", "1", target]
        subprocess.run(command, check=True)
        return target.read_bytes()

    return convert


@pytest.fixture
def why_it_stays(settle):  # noqa: F811
    def why(version, keeper):
        _, judged = settle({"version": version, "keeper": keeper})
        return judged("version", "keeper")

    return why


@pytest.mark.parametrize(
    ("options", "extension"),
    [
        ("-bsf:v h264_metadata=video_full_range_flag=1", "mp4"),
        ("-color_range pc", "mkv"),
        ("-bsf:v h264_metadata=matrix_coefficients=1", "mp4"),
        ("-color_primaries bt2020 -movflags write_colr", "mov"),
        ("-color_trc linear", "mkv"),
        ("-aspect 1.36", "mp4"),
        ("-field_order bb", "mkv"),
    ],
)
def test_a_remux_that_is_shown_otherwise_stays(converted, why_it_stays, options, extension):
    remux = converted(ORIGINAL, f"-c copy {options}", extension)
    assert not has_same_streams(outline_of(remux), outline_of(ORIGINAL))
    assert any(
        word in why_it_stays(remux, ORIGINAL) for word in ("otherwise", "shape", "interlaced")
    )


def test_a_re_encode_may_state_usual_colours_but_no_others(converted, why_it_stays):
    usual = converted(ORIGINAL, f"{X264} -colorspace smpte170m -color_primaries smpte170m")
    wide = converted(ORIGINAL, f"{X264} -color_primaries smpte432")
    assert why_it_stays(usual, ORIGINAL) is None
    assert "show it otherwise" in why_it_stays(wide, ORIGINAL)


@pytest.mark.parametrize(
    ("options", "extension"),
    [
        ("-vf format=argb,colorchannelmixer=aa=0.5 -c:v qtrle", "mov"),
        ("-vf format=argb,colorchannelmixer=aa=0.5:enable='eq(n,7)' -c:v qtrle", "mov"),
        ("-vf format=yuva420p,lut=a=128 -c:v libvpx -auto-alt-ref 0 -deadline realtime", "webm"),
    ],
    ids=["throughout", "one frame", "webm"],
)
def test_a_transparent_video_stays_and_so_does_its_flat_version(
    converted, why_it_stays, options, extension
):
    transparent = converted(encoded(scaled(FOOTAGE, (120, 90))), options, extension)
    assert "transparent" in why_it_stays(transparent, ORIGINAL)
    assert "transparent" in why_it_stays(encoded(scaled(FOOTAGE, (96, 72))), transparent)


def test_an_opaque_alpha_channel_is_no_transparency(converted, why_it_stays):
    opaque = converted(ORIGINAL, "-vf scale=120:90 -pix_fmt argb -c:v qtrle", "mov")
    assert why_it_stays(opaque, ORIGINAL) is None


def fifty_a_second(size):
    """A pan, since the lines that a field lacks can be told only where something moves."""
    width, height = size
    wide = np.asarray(picture(3, width + 60, height))
    return with_grain(np.stack([wide[:, 3 * n : 3 * n + width] for n in range(20)]), 1)


AT_50 = "-vf setpts=N/50/TB{} -r 50"
AVCHD = f"{AT_50.format(',interlace=lowpass=0')} -r 25 {X264} -crf 14 -flags +ildct+ilme"


def test_a_dv_master_is_the_keeper_and_has_its_date(converted, settle):  # noqa: F811
    source = encoded(fifty_a_second((180, 144)))
    options = f"{AT_50.format(',scale=720:576,interlace=bff')} -r 25 -pix_fmt yuv420p"
    raw = converted(source, f"{options} -metadata creation_time=2004-05-06T07:08:09Z", "dv")
    avi, mov = (converted(raw, "-c copy", extension) for extension in ("avi", "mov"))
    for master in raw, avi, mov:
        assert str(capture_time(io.BytesIO(master), "tape").time) == "2004-05-06 07:08:09"
    conversion = converted(avi, f"-vf yadif=1 {X264} -crf 18")
    members, why = settle({"a.mp4": conversion, "b.avi": avi})
    assert (next(iter(members)), members["b.avi"].reason) == ("b.avi", "the interlaced master")
    assert {"fields", "date"} <= set(members["a.mp4"].lacks)
    assert "interlaced" in why("b.avi", "a.mp4")


def test_an_interlaced_master_is_the_keeper_but_an_interlaced_export_is_not(converted, settle):  # noqa: F811
    source = encoded(fifty_a_second((192, 144)), crf=8)
    interlaced = converted(source, AVCHD, "mts")
    for filters in "yadif=1", "yadif=0", "null", "yadif=1,scale=288:216":
        conversion = converted(interlaced, f"-vf {filters} {X264} -crf 16")
        members, why = settle({"a.mp4": conversion, "b.mts": interlaced})
        assert next(iter(members)) == "b.mts", filters
        assert "interlaced" in why("b.mts", "a.mp4")
        if "scale" not in filters:
            assert why("a.mp4", "b.mts") is None, filters
    progressive = converted(source, f"{AT_50.format('')} {X264} -crf 8")
    members, why = settle({"a.mts": interlaced, "b.mp4": progressive})
    assert next(iter(members)) == "b.mp4"
    assert why("b.mp4", "a.mts")


@cache
def backdrop():
    return np.asarray(picture(5, 960, 540).resize((1920, 1080)))


def street(blur=0, text="KX 4827 B"):
    """1080p, with a number plate 14 pixels high that moves."""
    plate = Image.new("RGB", (64, 14), (200, 200, 200))
    ImageDraw.Draw(plate).text((2, 0), text, (40, 40, 40), ImageFont.load_default(12))
    footage = np.repeat(backdrop()[None], 4, axis=0)
    for number, frame in enumerate(footage):
        left = 900 + 21 * number
        frame[710:724, left : left + 64] = plate.filter(ImageFilter.GaussianBlur(blur))
    return footage


def test_a_small_plate_that_is_blurred_or_changed_is_seen_in_1080p(why_it_stays):
    sharp = encoded(street(), crf=16)
    assert why_it_stays(encoded(street(), crf=25), sharp) is None
    assert "in places" in why_it_stays(encoded(street(blur=1), crf=25), sharp)
    assert "in places" in why_it_stays(encoded(street(text="KX 4127 B"), crf=25), sharp)
    small = encoded(scaled(street(), (1280, 720)), crf=23)
    assert "in places" in why_it_stays(small, encoded(street(blur=1.5), crf=16))


def test_a_small_place_of_another_colour_is_seen(converted, why_it_stays):
    sharp = encoded(with_grain(scene(2, 0.3, (640, 360)), 1), crf=16)
    tinted = "split[a][b];[b]crop=14:14:300:200,lutyuv=v=val+20[b];[a][b]overlay=300:200"
    assert why_it_stays(converted(sharp, X264), sharp) is None
    assert "in places" in why_it_stays(converted(sharp, f"{X264} -vf {tinted}"), sharp)


def test_another_take_of_a_still_scene_has_noise_of_its_own(why_it_stays):
    still = np.repeat(FOOTAGE[:1], 20, axis=0)
    first = encoded(with_grain(still, 1), crf=10)
    assert why_it_stays(encoded(with_grain(still, 1), crf=16), first) is None
    assert "noise of its own" in why_it_stays(encoded(with_grain(still, 2), crf=16), first)


def test_a_still_scene_whose_noise_was_compressed_away_stays(why_it_stays):
    still = np.repeat(FOOTAGE[:1], 20, axis=0)
    first, second = encoded(with_grain(still, 1), crf=18), encoded(with_grain(still, 2), crf=28)
    assert "Too little moves" in why_it_stays(second, first)


def test_tags_on_a_poorer_version_never_make_its_master_go():
    poorer = outline_of(ORIGINAL).traits
    master = replace(poorer, picture_bytes=4 * poorer.picture_bytes)
    assert "less compressed" in objection_to_merit(
        master, poorer, EncodingClues(close=True), *TAGGED
    )


@pytest.mark.parametrize("packets", [1, 2], ids=["for a frame", "for each field"])
def test_a_progressive_version_with_every_field_goes_only_if_its_lines_were_filled_in(packets):
    master = replace(outline_of(ORIGINAL).traits, frames=50, seconds=1)
    export = replace(master, frames=25 * packets, display=replace(master.display, interlaced=True))
    guessed, shown = (
        EncodingClues(deinterlaced=True),
        EncodingClues(deinterlaced=True, filled_in=True),
    )
    assert "all the fields" in objection_to_merit(master, export, guessed, *TAGGED)
    assert objection_to_merit(master, export, shown, *TAGGED) is None
