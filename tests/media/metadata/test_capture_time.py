"""The day of capture. ExifTool and FFmpeg write the files, so they are the oracle."""

import io
import random
import struct
import subprocess
import time
import zipfile
import zlib
from datetime import date, datetime

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from axdup.importing.capture_day import family_day
from axdup.media.containers.boxes import unpacked
from axdup.media.containers.spans import Span
from axdup.media.metadata import values
from axdup.media.metadata.capture_time import capture_time
from tests.support.formats import boxed, exiftool, saved
from tests.support.helpers import need

DAY = date(2021, 3, 14)
UTC = "2021-03-15T04:30:00Z"  # 23:30 on that day in Bogota, and 13:30 on the next in Tokyo
KINDS = {"jpg": "JPEG", "png": "PNG", "webp": "WEBP", "tif": "TIFF", "heic": "HEIF", "avif": "AVIF"}
LATE, JXL = b"2021:03:14 23:30:00", boxed(b"JXL ", b"\r\n\x87\n")
SPELLINGS = "%Y:%m:%d %X", "%Y.%m.%d %H.%M.%S", "%d.%m.%Y %X", "%c", "%a, %d %b %Y %I:%M:%S %p"
TAKEOUT = b'{"photoTakenTime": {"timestamp": "1615782600"}}'


@pytest.fixture
def zone(monkeypatch):
    def live_in(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    live_in("JST-9")
    yield live_in
    monkeypatch.undo()
    time.tzset()


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dated")
    image = Image.new("RGB", (64, 48), "teal")
    for extension, kind in KINDS.items():
        (folder / f"late.{extension}").write_bytes(saved(image, kind))
    late = "-EXIF:DateTimeOriginal=2021:03:14 23:30:00", "-EXIF:OffsetTimeOriginal=-05:00"
    tagging = [*late, "-EXIF:ModifyDate=2023:01:01 00:00:00", *folder.iterdir(), "-execute"]
    for name in "none.jpg", "zeros.jpg", "xmp.jpg", "xmp.png", "xmp.heic", "late-text.png":
        (folder / name).write_bytes(saved(image, KINDS[name.partition(".")[2]]))
    tagging += ["-PNG:CreationTime=2021:03:14 23:30:00", folder / "late-text.png", "-execute"]
    tagging += ["-EXIF:DateTimeOriginal#=0000:00:00 00:00:00", folder / "zeros.jpg", "-execute"]
    with_xmp = [folder / name for name in ("xmp.jpg", "xmp.png", "xmp.heic", "side.xmp")]
    tagging += ["-XMP:DateTimeOriginal=2021:03:14 23:30:00-05:00", *with_xmp, "-execute"]

    in_utc = ["-metadata", f"creation_time={UTC}"]
    clock = ["-metadata", "creation_time=2021-03-14T23:30:00Z"]
    keys = [*in_utc, "-movflags", "use_metadata_tags", "-metadata"]
    outputs = {
        "utc.mp4": in_utc,
        "apple.mov": in_utc,
        "keys.mp4": [*keys, "com.apple.quicktime.creationdate=2021-03-14T23:30:00-0500"],
        "samsung.mp4": [*keys, "com.samsung.android.utc_offset=-0500"],
        "day.mov": [*in_utc, "-metadata", "date=2021-03-14T23:30:00-0500"],
        "late-gopro.mp4": [*clock, "-metadata:s:v", "handler_name=GoPro AVC"],
        "clock.mp4": clock,
        "late.dv": [*clock, "-s", "720x576", "-c:v", "dvvideo"],
        "late.mkv": [*in_utc, "-metadata", "DATE_RECORDED=2021-03-14 23:30:00"],
        "late.wmv": [*in_utc, "-metadata", "date=2021-03-14T23:30:00"],
        "late-info.avi": ["-metadata", "date=2021-03-14"],
        "utc.mkv": in_utc,
        "utc.webm": [*in_utc, "-c:v", "libvpx"],
        "utc.wmv": in_utc,
        "none.mkv": [],
        "none.wmv": [],
        "1904.mp4": [],
        "1970.mp4": ["-metadata", "creation_time=1970-01-01T00:00:07Z"],
    }
    command = [need("ffmpeg"), "-v", "error", "-f", "lavfi", "-i", "color=s=32x32:d=0.1"]
    for name, options in outputs.items():
        command += ["-c:v", "mpeg4", *options, folder / name]
    subprocess.run(command, check=True)
    exiftool(*tagging, "-Keys:CreationDate=2021:03:14 23:30:00-05:00", folder / "apple.mov")
    found = {path.name: path.read_bytes() for path in folder.iterdir()}

    # No tool here writes these, so they are put together as their makers lay them out.
    canon = bytes.fromhex("85c0b687820f11e08111f4ce462b6a48") + boxed(b"CMT2", found["late.tif"])
    found["late.cr3"] = boxed(b"ftyp", b"crx ") + boxed(b"moov", boxed(b"uuid", canon))
    found["late.raf"] = b"FUJIFILM".ljust(84) + struct.pack(">I", 88) + found["late.jpg"]
    found["late.jxl"] = JXL + boxed(b"Exif", bytes(4) + found["late.tif"])
    found["late.avi"] = b"RIFF\0\0\0\0AVI IDIT\x1a\0\0\0SUN MAR 14 23:30:00 2021\n\0"
    found["late.mts"] = b"\0\0\0\0G@MDPM\x09\x18\x0a\x20\x21\x03\x19\x14\x23\x30\x00"
    for kind, data in (b"Exif", bytes(4) + found["late.tif"]), (b"xml ", found["side.xmp"]):
        found[f"late-{kind[0]}.jxl"] = JXL + boxed(b"brob", kind + brotli.compress(data))
    # After a time code, with a byte that H.264 adds, and cut in two by a packet's end.
    records = b"MDPM\3\x13\0\0\3\0\1\x18\x0a\x20\x21\x03\x19\x14\x23\x30\x00"
    halves = records[:14].rjust(184, b"\xff"), records[14:].ljust(184, b"\xff")
    found["late.m2ts"] = b"".join(b"\0\0\0\0G\x10\x11\x10" + half for half in halves)
    tiff, plain = found["late.tif"], saved(image, "PNG")
    profile = zlib.compress(f"\nexif\n{len(tiff) + 6}\n457869660000{tiff.hex()}\n".encode())
    for name, chunks in {
        "far": [(b"IDAT", b"")] * 300 + [(b"eXIf", tiff)],
        "profile": [(b"zTXt", b"Raw profile type exif\0\0" + profile)],
        "mail": [(b"tEXt", b"Creation Time\0Sun, 14 Mar 2021 23:30:00 -0500")],
    }.items():
        added = (len(d).to_bytes(4) + k + d + zlib.crc32(k + d).to_bytes(4) for k, d in chunks)
        found[f"late-{name}.png"] = plain[:-12] + b"".join(added) + plain[-12:]
    return found


def with_user_data(movie, data):
    """FFmpeg ends a movie with its index, and that with its user data."""
    start, end = movie.rindex(b"moov") + 4, movie.rindex(b"udta") - 4
    return movie[: start - 8] + boxed(b"moov", movie[start:end] + boxed(b"udta", data))


def day(members):
    return family_day((name, capture_time(io.BytesIO(d), name)) for name, d in members.items())


def test_late_in_the_evening_is_that_day_wherever_we_are(files, zone):
    local = ("late", "xmp", "side", "apple", "keys", "samsung", "day")
    names = [name for name in files if name.startswith(local)]
    assert len(names) == 31
    assert {name: day({name: files[name]}) for name in names} == dict.fromkeys(names, DAY)


def test_a_gopro_writes_its_clock_unless_it_knows_its_zone(files, zone):
    old, new = boxed(b"FIRM", b"HD7.01.01.90.00"), boxed(b"FIRM", b"H23.01.02.20.00")
    bogota = boxed(b"GPMF", b"TZONs\2\0\1" + (-300).to_bytes(2, signed=True))
    assert day({"a.mp4": with_user_data(files["clock.mp4"], old)}) == DAY
    assert day({"GOPR0001.MP4": files["clock.mp4"]}) == DAY
    assert day({"a.mp4": with_user_data(files["utc.mp4"], new + bogota)}) == DAY
    assert day({"a.mp4": files["clock.mp4"]}) == date(2021, 3, 15)
    zone("COT5")
    assert day({"a.mp4": with_user_data(files["utc.mp4"], new)}) == DAY


def test_the_tags_of_a_matroska_file_may_follow_its_frames():
    def element(number, *inner):
        return bytes.fromhex(number) + bytes([0x80 | len(data := b"".join(inner))]) + data

    def index(place):
        entry = element("53AB", bytes.fromhex("1254C367")), element("53AC", bytes([place]))
        return element("114D9B74", element("4DBB", *entry))

    tag = element("67C8", element("45A3", b"DATE_RECORDED"), element("4487", LATE))
    frames, tags = element("1F43B675", b"frames"), element("1254C367", element("7373", tag))
    segment = element("18538067", index(len(index(0) + frames)), frames, tags)
    assert day({"a.mkv": element("1A45DFA3") + segment}) == DAY


def test_a_time_in_utc_takes_the_local_day_from_its_family_or_name_or_else_our_zone(files, zone):
    video = files["utc.mp4"]
    assert day({"a.mp4": video, "a.jpg": files["late.jpg"]}) == DAY
    assert day({"a.mp4": video, "a.xmp": files["side.xmp"]}) == DAY
    assert day({"VID_20210314_233000.mp4": video}) == DAY
    assert day({"IMG-20210314-WA0001.jpg": files["none.jpg"], "x.json": TAKEOUT}) == DAY
    alone = [{"a.mp4": video}, {"a.json": TAKEOUT}, {"PXL_20210315_043000123.mp4": b""}]
    alone += [{name: files[name]} for name in ("utc.mkv", "utc.webm", "utc.wmv")]
    alone.append({"VID-20220101-WA0001.mp4": video})  # sent on much later
    assert {day(members) for members in alone} == {date(2021, 3, 15)}
    zone("COT5")
    assert {day(members) for members in alone} == {DAY}


def test_a_clock_that_was_never_set_gives_way_to_a_sidecar_or_a_name(files):
    for name in "zeros.jpg", "none.jpg", "1904.mp4", "1970.mp4", "none.mkv", "none.wmv":
        assert day({name: files[name]}) is None
        assert day({f"IMG-20210314-WA0001{name[-4:]}": files[name]}) == DAY
        assert day({f"2019-01-01 {name}": files[name], "a.xmp": files["side.xmp"]}) == DAY
    for reset in b"1980:01:01 00:00:00", b"2000:01:01 00:00:00", b"2002:12:08 12:00:00":
        assert day({"a.jpg": files["late.jpg"].replace(LATE, reset)}) is None
    new_year = files["late.jpg"].replace(LATE, b"2008:01:01 00:12:09")
    assert day({"a.jpg": new_year}) == date(2008, 1, 1)
    assert day({"2021-03-14 Zoo.jpg": new_year}) == DAY


@pytest.mark.parametrize(
    ("camera", "sidecar", "expected"),
    [
        ("2008-05-01T10:00:00", "2012-07-04T23:30:00", "2012-07-04"),
        ("2008-05-01T10:00:00", "2012-07-04T10:00:00Z", "2012-07-04"),
        ("2021-03-14T12:00:00", "2021-03-15T11:00:00Z", "2021-03-15"),  # by one day
        ("2021-03-14T23:30:00", "2021-03-15T00:30:00", "2021-03-15"),  # summer time
        ("2021-03-14T23:30:00-05:00", "2021-03-17T04:30:00Z", "2021-03-16"),  # in the camera's zone
        ("2021-03-14T23:30:00", "2021-03-15T04:30:00Z", "2021-03-14"),
        ("2021-03-14T23:30:00", "2021-03-15T04:29:58Z", "2021-03-14"),
        ("2021-03-14T23:30:00", "2021-03-14T17:45:00Z", "2021-03-14"),  # Nepal
        ("2021-03-14T23:30:00", "2021-03-15T05:30:00+01:00", "2021-03-14"),
        ("2021-03-14T23:30:00-05:00", "2021-03-15T05:30:00+01:00", "2021-03-14"),
        ("2021-03-14T23:30:00-05:00", "2021-03-14T23:30:00Z", "2021-03-14"),
        ("2021-03-14T23:30:00-05:00", "2021-03-15T04:30:00", "2021-03-14"),
        ("2021-03-14T23:30:00", "2021", "2021-03-14"),
    ],
)
def test_a_correction_wins_unless_it_is_the_same_moment(camera, sidecar, expected, zone):
    for name in "a.xmp", "a.jpg.json":
        members = [("a.jpg", values.moment(camera)), (name, values.moment(sidecar))]
        assert str(family_day(members)) == expected


def test_dates_as_cameras_spell_them():
    spellings = {
        "2021-03-14 23:30:00": """2021:03:14 23:30|2021.03.14 23.30.00|2021/03/14 23:30:00
            |2021-03-14 23-30-00|2021:03:14:23:30:00|2021: 3:14 23:30: 0|2021/ 3/14  11:30PM
            |2021/03/14/ 23:30|14.03.2021 23:30:00|03/14/2021 11:30:00 PM|20210314233000
            |SUN MAR 14 23:30:00 2021|14 March 2021 23:30|2021:03:14 23:30:00+99:00
            |2021:03:14 23:30:  |2021年3月14日 23:30""",
        "2021-03-14 23:30:00-05:00": """2021:03:14 23:30-05:00|2021-03-14T23:30:00-05
            |Sun, 14 Mar 2021 23:30:00 -0500|2021:03:14 23:30:00 GMT-5""",
        "2021-03-14 00:00:00": "2021:03:14   :  :  |2021:03:14 24:10:00|2021:03:14 99:99:99",
        "None": """0000:00:00 00:00:00|    :  :     :  :  |2021:13:14 23:30:00|2021:02:30 10:00:00
            |03/04/2021 10:00:00|2021 remaster|2021:03:""",
    }
    for expected, listed in spellings.items():
        moments = {text: values.moment(text.strip()) for text in listed.split("|")}
        found = {text: str(moment and moment.time) for text, moment in moments.items()}
        assert found == dict.fromkeys(found, expected)


@given(st.datetimes(datetime(1900, 1, 1), datetime(2099, 1, 1)), st.sampled_from(SPELLINGS))
def test_any_time_is_read_back_from_any_spelling(moment, spelling):
    assert values.moment(moment.strftime(spelling)).time == moment.replace(microsecond=0)


def test_a_compressed_box_is_unpacked_only_so_far():
    huge = boxed(b"brob", b"Exif" + brotli.compress(bytes(2**26), quality=1))
    with pytest.raises(ValueError, match="too large"):
        unpacked(b"brob", Span.whole(huge[8:]))
    assert capture_time(io.BytesIO(JXL + huge), "a.jxl") is None


def test_dates_in_names():
    dated = """IMG-20210314-WA0001.jpg|VID-20210314-WA0012.mp4|IMG_20210314_233000_HDR.jpg
        |20210314_233000.jpg|IMG20210314233000.jpg|DJI_20210314233000_0001_D.JPG|WP_20210314_001.jpg
        |00000IMG_00000_BURST20210314233000123_COVER.jpg|Screenshot_20210314-233000_Maps.png
        |Screenshot 2021-03-14 at 23.30.00.png|Screenshot_2021-03-14-23-30-00-123_com.app.jpg
        |WhatsApp Image 2021-03-14 at 23.30.00.jpeg|signal-2021-03-14-233000.jpg
        |photo_2021-03-14_23-30-00.jpg|KakaoTalk_20210314_233000123.jpg|2021-03-14 23.30.00.jpg
        |Screenshot_2021-03-14-23-30-00-12_0123456789abcdef0123456789abcdef.jpg
        |20210314 Birthday.jpg|20210314_001.jpg|2019-01-01/IMG_20210314.jpg"""
    counters = """IMG_2021.JPG|P1010314.JPG|DSC20210314.JPG|20210314.jpg|shutterstock_20110314.jpg
        |IMG_20211399_233000.jpg|IMG_20990314_233000.jpg|120210314_233000.jpg|20210314996000.jpg
        |20110314_101530_1234567_n.jpg|20210314-abcd-4bcd-8bcd-0123456789ab.jpg|1615782600000.jpg
        |ab20210314233000cdef0123456789ab.jpg|2021-03-1456.jpg|2021-03-14/IMG_1.jpg"""
    for names, expected in (dated, DAY), (counters, None):
        found = {name.strip(): family_day([(name.strip(), None)]) for name in names.split("|")}
        assert found == dict.fromkeys(found, expected)
    assert family_day([("FB_IMG_1615723200000.jpg", None)]) in (DAY, date(2021, 3, 15))


def test_only_the_header_of_a_zip_member_is_read(files):
    class Counting(io.BytesIO):
        count = 0

        def read(self, size=-1):
            data = super().read(size)
            self.count += len(data)
            return data

    pack = Counting()
    with zipfile.ZipFile(pack, "w") as writer:
        writer.writestr("a.jpg", files["late.jpg"] + bytes(2**22))
    with zipfile.ZipFile(pack) as reader, reader.open("a.jpg") as member:
        assert capture_time(member, "a.jpg").time.date() == DAY
    assert pack.count < 2**16


def test_a_malformed_file_is_no_crash(files):
    rng = random.Random(1)
    for name in sorted(files) * 50:
        broken, head = bytearray(files[name]), min(len(files[name]), 1500)
        for place in rng.choices(range(head), k=rng.randrange(9)):
            junk = rng.choice([rng.randbytes(4), bytes(4), b"\xff" * 4])[: rng.randrange(5)]
            broken[place : place + len(junk)] = junk
        found = day({name: bytes(broken[: rng.choice([None, rng.randrange(head)])])})
        latest = date.fromtimestamp(time.time() + 3 * 86400)
        assert found is None or date(1825, 1, 1) < found <= latest
