"""A walker meets the same pieces in bytes and in an open file, and reads only their heads."""

import io
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from axdup.media.containers.boxes import is_cut_short, walk
from axdup.media.containers.chunks import png_chunks, riff_chunks
from axdup.media.containers.jpeg_segments import all_segments
from axdup.media.containers.spans import Span
from axdup.media.metadata.capture_time import capture_time
from axdup.media.parts.picture_assets import assets_of
from tests.support.formats import boxed, saved

PIECES = st.lists(st.tuples(st.sampled_from([b"abcd", b"mdat"]), st.binary(max_size=9)), max_size=6)
FAMILIES = {
    "boxes": (b"", boxed, walk),
    "long boxes": (b"", lambda k, b: struct.pack(">I4sQ", 1, k, 16 + len(b)) + b, walk),
    "PNG": (bytes(8), lambda k, b: len(b).to_bytes(4) + k + b + bytes(4), png_chunks),
    "RIFF": (
        bytes(12),
        lambda k, b: k + len(b).to_bytes(4, "little") + b + bytes(len(b) % 2),
        lambda span: riff_chunks(span, {}),
    ),
}
DATE = "2020:01:02 03:04:05"


class Counting(io.BytesIO):
    count = 0

    def read(self, size=-1):
        data = super().read(size)
        self.count += len(data)
        return data


def in_each_way(data):
    return Span.whole(data), Span.whole(io.BytesIO(data)), Span(io.BytesIO(data))


def dated(kind):
    tags = Image.Exif()
    tags[271], tags[34665] = "Acme", {36867: DATE}
    return saved(Image.new("RGB", (16, 16)), kind, exif=tags.tobytes())


@settings(max_examples=60)
@given(st.sampled_from(sorted(FAMILIES)), PIECES)
def test_each_piece_that_was_written_is_met(family, pieces):
    head, packed, walker = FAMILIES[family]
    for span in in_each_way(head + b"".join(packed(*piece) for piece in pieces)):
        assert [(found.kind, found.body.read()) for found in walker(span)] == pieces


@settings(max_examples=30)
@given(st.lists(st.tuples(st.sampled_from([b"", b"\xff", b"junk"]), st.binary(max_size=9))))
def test_segments_are_met_past_padding_and_junk(pieces):
    written = (gap + b"\xff\xe5" + (len(body) + 2).to_bytes(2) + body for gap, body in pieces)
    data = b"\xff\xd8" + b"".join(written) + b"\xff\xd9\xff\xe5"
    for span in in_each_way(data):
        *found, last = all_segments(span)
        assert [segment.body(data) for segment in found] == [body for _, body in pieces]
        assert last.end == len(data) - 2


def test_a_movie_is_cut_short_only_if_it_claims_more():
    movie = boxed(b"moov", b"") + boxed(b"mdat", b"packets")
    assert is_cut_short(Span.whole(movie[:-1]))
    for sound in movie, movie + b"a phone's trailer", movie[:8] + b"\0\0\0\0mdat left open":
        assert not is_cut_short(Span.whole(sound))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF"])
def test_the_date_and_the_tags_agree_and_the_date_costs_only_the_header(kind):
    file = Counting(dated(kind) + bytes(2**20))
    taken = capture_time(file, "a")
    assert f"{taken.time:%Y:%m:%d %X}" == DATE and file.count < 2**12
    assert assets_of(dated(kind), "a", examine=False).tags.taken == taken


def test_a_look_at_a_header_gives_up_among_countless_pieces():
    for head, piece in (b"\x89PNG\r\n\x1a\n", bytes(12)), (b"", boxed(b"free", b"")):
        file = Counting(head + piece * 100_000)
        assert capture_time(file, "a") is None and file.count < 2**14


def test_a_date_is_read_although_the_length_of_its_tag_is_damaged():
    entry = struct.pack(">HHI", 36867, 2, len(DATE) + 1)
    data = dated("JPEG")
    assert entry in data
    damaged = data.replace(entry, struct.pack(">HHI", 36867, 2, 2**20))
    assert capture_time(io.BytesIO(damaged), "a") == capture_time(io.BytesIO(data), "a")
    names = [part.name for part in assets_of(damaged, "a", examine=True).parts]
    assert names == ["EXIF data that cannot be taken apart"]


def test_a_text_after_the_pixels_of_a_png_is_unreadable_once_its_checksum_fails():
    data = dated("PNG")
    decayed = data[:-12] + b"\0\0\0\x0atEXtSoftware\0A" + bytes(4) + data[-12:]
    assert not assets_of(data, "a", examine=False).unreadable_tags
    assert assets_of(decayed, "a", examine=False).unreadable_tags
