"""`axdup lines` on the files that people have: compressed, with fields, or with odd line ends."""

import bz2
import gzip
import lzma
import signal
import subprocess
import zipfile
from contextlib import suppress

import pytest
from xopen import xopen

import axdup as api
from tests.support.helpers import content, write

TEXT = b"b\r\na\nb\n" + content(1, 3000).hex("\n", 20).encode() + b"\n"
UNIQUE = b"".join(sorted(set(TEXT.replace(b"\r", b"").splitlines(keepends=True))))
MAGIC = {"gz": b"\x1f\x8b", "zst": b"\x28\xb5", "xz": b"\xfd7", "bz2": b"BZ"}

each_format = pytest.mark.parametrize("extension", MAGIC)


def pack(path, data):
    with xopen(path, "wb", threads=0) as file:
        file.write(data)
    return path


def unpack(path):
    assert path.read_bytes().startswith(MAGIC[path.suffix[1:].lower()])
    with xopen(path, threads=0, mode="rb") as file:
        return file.read()


@each_format
def test_a_compressed_file_can_replace_itself_and_be_added_to(axdup, root, extension):
    path = pack(root / f"b.{extension}", TEXT)
    axdup("lines", path, "-o", path, "--force")
    assert unpack(path) == UNIQUE
    pack(path, b"no end")
    write(root, {"more": b"z\n"})
    api.dedup_lines(root / "more", path, append=True)
    assert unpack(path) == b"no end\nz\n"


@each_format
def test_a_file_that_is_cut_short_or_broken_is_an_error_with_no_output(root, extension):
    path = pack(root / f"b.{extension}", TEXT)
    whole = path.read_bytes()
    for data in whole[:-1], whole[:-5], whole[:500], whole[:2], b"", whole[:4] + bytes(500):
        path.write_bytes(data)
        with pytest.raises(api.AxdupError, match=r"Cannot read .*(cut short|decompressed|damaged)"):
            api.dedup_lines(path, root / "out")
        assert not (root / "out").exists()


@pytest.mark.parametrize("library", [gzip, lzma, bz2])
def test_a_pipe_of_several_streams_is_known_by_its_bytes(axdup, library):
    process = axdup.start("lines", stdin=subprocess.PIPE)
    out, _ = process.communicate(library.compress(TEXT[:9]) + library.compress(TEXT[9:]))
    assert (out, process.returncode) == (UNIQUE, 0)


def test_raw_takes_compressed_bytes_as_they_are_but_does_not_destroy_them(axdup, root):
    path = pack(root / "b.gz", TEXT)
    before = path.read_bytes()
    api.dedup_lines(path, root / "out", raw=True)
    assert set((root / "out").read_bytes().split(b"\n")) == {*before.split(b"\n"), b""}
    assert "destroy" in axdup.refuses("lines", "--raw", path, "-o", path, "--force")
    other = path.rename(root / "b.1")
    with other.open("rb") as file:
        assert "destroy" in axdup.refuses("lines", "--raw", "-o", other, "--force", stdin=file)
    assert other.read_bytes() == before


@each_format
def test_no_damage_to_what_was_written_reads_back_as_other_lines(root, extension):
    path, out = root / f"b.{extension}", root / "out"
    for part in b"", TEXT[:200], TEXT[200:300]:
        (root / "part").write_bytes(part)
        api.dedup_lines(root / "part", path, append=True)
        api.dedup_lines(path, out, force=True)  # the first is empty, and still valid
    whole, lines = path.read_bytes(), out.read_bytes()
    for spot in range(0, len(whole), 3):
        path.write_bytes(whole[:spot] + bytes([whole[spot] ^ 4]) + whole[spot + 1 :])
        with suppress(api.AxdupError):
            api.dedup_lines(path, out, force=True)
        assert out.read_bytes() == lines, spot


def test_a_format_is_known_by_its_bytes(root):
    zstd = pack(root / "a.zst", b"a\nb\n").read_bytes()
    for data, lines in {
        lzma.compress(b"b\n") + bytes(4) + lzma.compress(b"a\n") + bytes(8): b"a\nb\n",
        b"\x50\x2a\x4d\x18\1\0\0\0?" + zstd: b"a\nb\n",
        b"BZhang\nAli\n": b"Ali\nBZhang\n",
    }.items():
        (root / "in").write_bytes(data)
        api.dedup_lines(root / "in", root / "out", force=True)
        assert (root / "out").read_bytes() == lines
    (root / "log.1").write_bytes(gzip.compress(b"z\n"))
    api.dedup_lines(root / "in", root / "log.1", append=True)
    assert gzip.decompress((root / "log.1").read_bytes()) == b"z\nAli\nBZhang\n"


def test_an_archive_is_neither_sorted_nor_added_to(root):
    path = root / "a.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("a", TEXT)
    before = path.read_bytes()
    with pytest.raises(api.AxdupError, match="is a zip file"):
        api.dedup_lines(path, path, force=True)
    with pytest.raises(api.AxdupError, match="is a zip file"):
        api.dedup_lines(__file__, path, append=True)
    assert path.read_bytes() == before


def test_a_key_that_no_line_has_gets_a_warning_and_replaces_no_input(axdup, root):
    write(root, {"csv": b"title\na,1\nb,2\n", "ids": b"1\n", "empty": b""})
    path = root / "csv"
    assert "--delimiter" in axdup.refuses("lines", path, "--key", "2", "-o", path, "--force")
    assert path.read_bytes() == b"title\na,1\nb,2\n"
    axdup("lines", path, root / "empty", "--key", "2", "--delimiter", ",", "--not-in", root / "ids")
    assert axdup.err.count("Warning") == 1
    assert "ids has a field 2" in axdup.err


def test_a_comma_in_quotes_does_not_pass_for_the_missing_key(axdup, root):
    rows, path = b'1,"Smith, Ann"\r\n"Doe, Bo",2\n', root / "csv"
    path.write_bytes(rows)
    third = "--key", "3", "--delimiter", ","
    assert "has a field 3" in axdup.refuses("lines", path, *third, "-o", path, "--force")
    assert path.read_bytes() == rows


@pytest.mark.parametrize("row", [b'5" disk,1,"two\nlines"', b'"a ""b""\nc",1', b'a,"\n",1'])
def test_a_torn_row_is_refused_whatever_other_quotes_it_has(axdup, root, row):
    whole, by_number = b'"a,",1,"b,"\n', ("--key", "2", "--delimiter", ",")
    write(root, {"whole": whole, "torn": whole + row})
    assert axdup("lines", root / "whole", *by_number) == whole.decode()
    assert "A row must be on one line" in axdup.refuses("lines", root / "torn", *by_number)


def test_csv_has_quoted_commas_and_is_refused_if_a_row_has_a_line_break(axdup, root):
    rows = '"Smith, Ann",1\n"Smith, Ann",2\n5" disk,3\n'
    write(root, {"csv": f'{rows}Bo,"2"\r\n'.encode(), "torn": b'a,1,"two\nlines"\n'})
    by_number = "--key", "2", "--delimiter", ","
    assert axdup("lines", root / "csv", *by_number) == rows
    assert "A row must be on one line" in axdup.refuses("lines", root / "torn", *by_number)
    assert axdup("lines", root / "torn", *by_number, "--raw") == 'lines"\na,1,"two\n'


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_while_nobody_reads_its_output(axdup, root, number):
    (root / "in").write_bytes(content(1, 500_000).hex("\n", 20).encode())
    with axdup.start("lines", root / "in") as process:
        process.stdout.read(1)
        process.send_signal(number)
        assert process.wait(30) == 128 + number


def test_the_options_work_together_on_the_command_line(axdup, root):
    write(root, {"log": b"3,ann\n1,bo\n2,ann\n4,cy\n"})
    seen = pack(root / "seen.gz", b"9,cy\r\n")
    by_name = "lines", root / "log", "--key", "2", "--delimiter", ","
    assert axdup(*by_name) == "3,ann\n1,bo\n4,cy\n"
    assert axdup(*by_name, "--count", "--not-in", seen) == "      2 3,ann\n      1 1,bo\n"
    assert axdup.err == "4 lines read, 0 skipped, 2 written.\n"
    write(root, {"names": b"b\r\nc\0a\0b\r\nc"})
    assert axdup("lines", "-z", "--keep-order", root / "names") == "b\r\nc\0a\0"


def test_options_without_a_meaning_are_refused(axdup, root):
    write(root, {"in": b"a\n"})
    for arguments, message in {
        ("--delimiter", ","): "needs --key",
        ("--key", "0"): "from 1",
        ("--key", "1", "--delimiter", ", "): "one character",
        ("--key", "1", "--delimiter", "\n"): "ends lines",
        ("-", "--not-in", "-"): "both an input",
        ("--not-in", root / "gone"): "No such file",
    }.items():
        assert message in axdup.refuses("lines", root / "in", *arguments)


def test_line_ends_of_cr_alone_get_a_warning(axdup, root):
    write(root, {"old": b"b\ra\rb\r", "crlf": b"b\r\na\r\n"})
    assert axdup("lines", root / "old") == "b\ra\rb\n"
    assert "end in CR alone" in axdup.err
    with pytest.warns(UserWarning, match="CR alone"):
        api.dedup_lines(root / "old", root / "out")
    axdup("lines", root / "crlf")
    assert "Warning" not in axdup.err
