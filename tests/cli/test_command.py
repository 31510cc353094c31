"""`axdup scan` and the Python function under it."""

import csv
import io
import json
import os
import shutil
import subprocess
import sys
import venv
import zipfile
from importlib import metadata

import pytest
from packaging.requirements import Requirement

import axdup as api
from axdup.cli import COMMANDS
from axdup.model.arguments import parse_size
from tests.support.helpers import (
    ODD_NAMES,
    UNPRIVILEGED,
    ax_run,
    content,
    exact_path,
    groups_in,
    write,
)
from tests.support.project import CHECKOUT

TREE = {"a/1.jpg": 1, "b/1.jpg": 1, "b/2.png": 2, "c.png": 2, "n.txt": b"hi", "m.txt": b"hi"}


def test_the_command_and_the_function_give_the_report_of_ax_run(axdup, project, root):
    write(root, TREE)
    expected = ax_run(project, root)
    report = axdup.json("scan", root)
    assert report.pop("run")["files_hashed"] == 4
    assert report == expected.report
    assert axdup("scan", root, "--full") == expected.text
    assert axdup.err.startswith("Next:")  # with no warning before it
    assert axdup.state.stat().st_mode & 0o777 == 0o700

    result = api.scan(root, state=axdup.state)
    assert isinstance(result, api.Report)
    assert (result.run.bytes_read, result.stats.reclaimable_bytes) == (0, 20_000)
    assert [[f.path for f in g.files] for g in result.groups] == [
        [f["path"] for f in g["files"]] for g in report["groups"]
    ]
    with pytest.raises(api.AxdupError, match="No such file"):
        api.scan([root / "none"], state=axdup.state)


@pytest.mark.parametrize(
    ("arguments", "files"),
    [
        (["--ext", "PNG", ".txt"], 4),
        (["--ext", "*.jpg,png", "--ext", "txt"], 6),
        (["--all-files", "--min-size", "1 kB", "--readers", "1"], 4),
        (["--exclude", "b", "--exclude", "c.*"], 1),
    ],
)
def test_filters(axdup, root, arguments, files):
    write(root, TREE)
    report = json.loads(axdup("scan", "--format=json", *arguments, "photos", cwd=root.parent))
    assert report["stats"]["files"] == files


def test_sizes_are_decimal_unless_they_say_otherwise():
    sizes = {"10MB": 10**7, "10 MiB": 10 * 2**20, "1.5k": 1500, "7": 7, " 2 gb": 2 * 10**9}
    assert {text: parse_size(text) for text in sizes} == sizes


def test_bad_arguments_get_one_line(axdup, root):
    write(root, {"a.jpg": 1})
    for arguments, message in {
        ("--min-size", "1,5MB"): "not a size",
        ("--readers", "0"): "from 1 to",
        ("--ext", "jpg", "--all-files"): "not both",
        ("-o", root / "no/out.txt"): "no such writable folder",
        ("-o", root / "a.jpg"): "looks like a photo",
        ("--state", root): "has other files",
        ("--frobnicate",): "No such option",
        (root / "gone\n",): "No such file",
    }.items():
        assert message in axdup.refuses("scan", root, *arguments)
    assert os.listdir(root) == ["a.jpg"]


def test_csv_and_fdupes_hold_exact_names(axdup, root):
    write(root, dict.fromkeys(ODD_NAMES, 1))
    paths = sorted(f"{root}/{name}" for name in ODD_NAMES)
    axdup("scan", root, "--format", "csv", "-o", root / "out.csv")
    rows = list(csv.DictReader(io.StringIO((root / "out.csv").read_bytes().decode())))
    assert sorted(map(exact_path, rows)) == paths
    assert not any(cell[:1] in ("=", "+", "-", "@") for row in rows for cell in row.values())

    listing = axdup("scan", root, "--format", "fdupes")
    assert listing == "".join(f"{exact_path(row)}\n" for row in rows) + "\n"
    assert "newline" in axdup.err
    assert "\x1b[31m" not in axdup.on_terminal("scan", root, "--format", "fdupes")


def test_a_terminal_gets_progress_and_the_largest_groups(axdup, root):
    write(root, {f"{d}/{n}.jpg": content(n, 5000 + n) for d in "ab" for n in range(12)})
    shown = axdup.on_terminal("scan", root)
    assert "Hashing" in shown
    assert "a/11.jpg" in shown
    assert "a/0.jpg" not in shown
    assert "2 smaller groups" in shown
    assert "Next:" in shown


def test_a_closed_pipe_is_quiet_and_a_full_one_is_an_error(axdup, root):
    process = axdup.start("scan", root)
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 141)
    with open("/dev/full", "wb") as full:
        assert "No space left" in axdup.refuses("scan", root, stdout=full)


def test_skipped_files_give_exit_3_in_every_format(axdup, root):
    write(root, TREE)
    (root / "c.png").chmod(0)
    axdup.prefix = UNPRIVILEGED
    assert groups_in(axdup.json("scan", root, expect=3), root) == [["a/1.jpg", "b/1.jpg"]]
    axdup("scan", root, "--format", "fdupes", expect=3)
    assert "c.png: Permission denied" in axdup.err


def test_help_version_completion_and_docs_cover_every_command(axdup):
    manual = "".join(page.read_text() for page in (CHECKOUT / "docs").glob("*.md"))
    for command in COMMANDS:
        assert f"axdup {command}" in manual
        flags = [word for word in axdup(command, "--help").split() if word.startswith("--")]
        assert [f for f in flags if f.strip(".,") not in f"--help {manual}"] == []
    assert axdup("--version").startswith("axdup 0.")
    axdup.environment = {
        "_AXDUP_COMPLETE": "bash_complete",
        "COMP_WORDS": "axdup scan --reh",
        "COMP_CWORD": "2",
    }
    assert axdup() == "plain,--rehash\n"


def link_requirements(distribution, packages):
    """Gives an environment just what is declared, from ours. To install it takes far longer."""
    for required in map(Requirement, distribution.requires or ()):
        if required.marker and not required.marker.evaluate({"extra": ""}):
            continue
        found = metadata.distribution(required.name)
        for top in {file.parts[0] for file in found.files} - {"..", *os.listdir(packages)}:
            (packages / top).symlink_to(found.locate_file(top))
        link_requirements(found, packages)


def test_a_wheel_works_outside_the_checkout(tmp_path, root):
    write(root, TREE)
    unwanted = shutil.ignore_patterns(".*", "build", "workdirs", "results", "*.egg-info", "urd.db")
    shutil.copytree(CHECKOUT, tmp_path / "source", ignore=unwanted)
    pip = [sys.executable, "-m", "pip", "--quiet"]
    build = [*pip, "wheel", "--no-deps", "-w", tmp_path, tmp_path / "source"]
    subprocess.run(build, env=os.environ | {"CFLAGS": "-O0"}, check=True)
    [wheel] = tmp_path.glob("*.whl")
    modules = {
        str(path.relative_to(CHECKOUT))
        for pattern in ("axdup/**/*.py", "axdup/**/*.sql", "axdup/web/static/*")
        for path in CHECKOUT.glob(pattern)
    }
    with zipfile.ZipFile(wheel) as packed:
        assert modules <= set(packed.namelist())
    venv.create(tmp_path / "venv", symlinks=True)
    install = "install", "--no-compile", "--no-deps", wheel
    subprocess.run([*pip, "--python", tmp_path / "venv", *install], check=True)
    [packages] = tmp_path.glob("venv/lib/*/site-packages")
    link_requirements(next(metadata.distributions(name="axdup", path=[str(packages)])), packages)
    command = [tmp_path / "venv/bin/axdup", "scan", root, "--state", tmp_path / "state"]
    assert b"2 groups of duplicates" in subprocess.check_output(command, cwd=root)
    assert not list(tmp_path.glob("venv/lib/*/site-packages/dev"))
