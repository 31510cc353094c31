"""`axdup lines` and `ax run lines`."""

import os
import signal
import subprocess

import psutil
import pytest

import axdup as api
from axdup.lines.inputs import MAX_LINE
from tests.support.helpers import content, small_disk, wait_for, write


def many(size):
    return content(1, size // 2).hex("\n", 20).encode() + b"\n"


def test_a_pipe_in_and_out_with_a_closing_count(axdup):
    data = many(3_000_000)
    process = axdup.start("lines", "--skip-pattern", "^#", stdin=subprocess.PIPE)
    out, err = process.communicate(data + data + b"# last")
    assert out == b"".join(sorted(data.splitlines(keepends=True)))
    assert err == b"150,001 lines read, 1 skipped, 75,000 written.\n"


@pytest.mark.parametrize(
    "arguments",
    [
        "--in=*.log --in c[1] --out=out --tmp-file-bytes=4 --skip-pattern=^x --append=false",
        "-in *.log -in=c[1] -out out -tmp-file-bytes 4 -skip-pattern ^x -append=true",
        "a.log b.log c[1] -o out --memory 1G --skip-pattern ^x",
    ],
)
def test_the_go_tools_command_lines(axdup, root, arguments):
    write(root, {"a.log": b"b\r\na", "b.log": b"\xef\xbb\xbfc\na\n", "c[1]": b"d\nx"})
    axdup("lines", *arguments.split(), cwd=root)
    assert (root / "out").read_bytes() == b"a\nb\nc\nd\n"


def test_an_existing_output_is_refused_appended_to_or_replaced(axdup, root):
    write(root, {"in": b"b\na\nb\n", "out": b"z"})
    (root / "out").chmod(0o600)
    assert "exists" in axdup.refuses("lines", root / "in", "-o", root / "out")
    axdup("lines", root / "in", "-o", root / "out", "--append")
    assert (root / "out").read_bytes() == b"z\na\nb\n"
    assert api.dedup_lines(root / "out", root / "out", force=True) == api.LineCounts(3, 0, 3)
    assert (root / "out").read_bytes() == b"a\nb\nz\n"
    assert (root / "out").stat().st_mode & 0o777 == 0o600


def test_bad_input_is_named_and_leaves_no_output(axdup, root):
    write(root, {"ok": b"a\n", "wide": "a\n".encode("utf-16"), "long": bytes(MAX_LINE + 1)})
    for arguments, message in {
        ("ok", "gone"): "No such file",
        ("--in", "*.none"): "No file matches",
        (".",): "it is a folder",
        ("ok", "wide"): "iconv -f UTF-16",
        ("long",): "limit of 64 MiB",
        ("long", "ok", "--memory", "4G"): "limit of 64 MiB",
        ("ok", "--skip-pattern", "(?=a)"): "Bad skip pattern",
        ("ok", "--tmp-dir", "none"): "No folder",
    }.items():
        assert message in axdup.refuses("lines", *arguments, "-o", "out", cwd=root)
    assert sorted(os.listdir(root)) == ["long", "ok", "wide"]
    axdup("lines", "--raw", "wide", cwd=root)


@pytest.mark.parametrize("full", ["output", "temporary"])
def test_a_full_disk_leaves_the_appended_file_as_it_was(axdup, root, tmp_path, full):
    write(root, {"in": many(3_000_000)})
    with small_disk(tmp_path / "disk", "1m") as disk:
        write(disk, {"out": b"old\n"})
        options = ["--memory=1MB", "--tmp-dir", disk if full == "temporary" else root]
        error = axdup.refuses("lines", root / "in", "-o", disk / "out", "--append", *options)
        assert "No space left" in error
        assert (os.listdir(disk), (disk / "out").read_bytes()) == (["out"], b"old\n")


def test_the_output_takes_over_the_room_of_the_temporary_files(axdup, root, tmp_path):
    data = many(80_000_000)
    write(root, {"in": data})
    with small_disk(tmp_path / "disk", "110m") as disk:
        axdup("lines", root / "in", "-o", disk / "out", "--tmp-dir", disk)
        assert (disk / "out").read_bytes() == b"".join(sorted(data.splitlines(keepends=True)))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_while_writing_leaves_nothing(axdup, root, tmp_path, number):
    write(tmp_path, {"in": many(30_000_000), "photos/out": b"old\n"})
    options = ["-o", root / "out", "--append", "--memory=2MB", "--tmp-dir", root]
    process = axdup.start("lines", tmp_path / "in", *options)
    wait_for(
        lambda: str(root / "out") in [f.path for f in psutil.Process(process.pid).open_files()]
    )
    process.send_signal(number)
    assert b"Traceback" not in process.communicate()[1]
    assert process.returncode in (128 + number, -number)
    assert (os.listdir(root), (root / "out").read_bytes()) == (["out"], b"old\n")


def test_a_terminal_shows_progress(axdup, root):
    write(root, {"in": b"a\n"})
    assert "Reading" in axdup.on_terminal("lines", root / "in", "-o", root / "out")


def test_the_job_is_reused_while_its_inputs_are_unchanged(project, root):
    def run(expect=0):
        code, output = project.ax("run", "--quick", "lines", AXDUP_INPUT=root / "*.txt")
        assert code == expect, output
        return output

    write(root, {"a.txt": b"b\na\n", "b.txt": b"a\n"})
    assert " link " not in run()
    assert " link " in run()
    write(root, {"b.txt": b"c\n"})
    assert " link " not in run()
    assert (project.path / "results/lines.txt").read_bytes() == b"a\nb\nc\n"
    write(root, {"b.txt": "c".encode("utf-16")})
    assert "UTF-16" in run(expect=2)
