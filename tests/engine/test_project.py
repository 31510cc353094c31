"""The project as an ExAx user meets it: scripts, Urd, the shell commands and the board."""

import importlib
import io
import os
import re
import subprocess

import pytest
from PIL import Image

from tests.support.chromium import browser_page
from tests.support.helpers import ODD_NAMES, UNPRIVILEGED, Axdup, ax_run, need, write
from tests.support.libraries import lightroom
from tests.support.project import CHECKOUT, Project
from tests.support.reviewing import jpeg
from tests.support.videos import clip, remuxed

METHODS = sorted(path.stem[2:] for path in (CHECKOUT / "dev").glob("a_*.py"))


def test_it_gives_the_commands_report_and_review_clean_and_diff_follow(tmp_path, project, root):
    video = clip(1, 1)
    write(root, {"a/1.jpg": jpeg(1), "b/1.jpg": jpeg(1), "b/small.jpg": jpeg(1, 240)})
    write(root, {"a/v.mp4": video, "b/v.mkv": remuxed(video, "mkv"), "b/bad.jpg": 1})
    axdup = Axdup(tmp_path / "state")
    relative = os.path.relpath(axdup.state, project.path)
    run = ax_run(project, root, "thorough,videos", expect=3, AXDUP_STATE=relative)
    assert run.groups == [
        ["a/1.jpg", "b/1.jpg"],
        ["a/1.jpg", "b/small.jpg"],
        ["a/v.mp4", "b/v.mkv"],
    ]
    options = "scan", root, "--full", "--thorough", "--videos"
    report = Axdup(tmp_path / "other").json(*options, expect=3)
    assert report.pop("run")["files_hashed"] == run.hashed == 6
    assert report == run.report

    assert len(axdup.json("history")["scans"]) == 1
    axdup("clean", "--apply")
    assert not (root / "b/1.jpg").exists()
    assert axdup.json(*options, expect=3)["run"]["bytes_read"] == 0
    assert [file["path"] for file in axdup.json("diff")["removed"]] == [f"{root}/b/1.jpg"]


def test_alternative_gives_the_same_report_and_noscan_does_not_touch_the_photos(
    tmp_path, axdup, project, root
):
    write(root, {"a/1.jpg": 1, "b/1.jpg": 1, "b/2.jpg": 2})
    ours = dict(USER="newcomer", AXDUP_STATE=axdup.state)  # with Urd lists of their own
    code, output = project.ax("run", "--quick", "alternative", "-f", "noscan", **ours)
    assert (code, "no scan yet" in output) == (2, True)

    first = ax_run(project, root, script="alternative", **ours)
    assert first.groups == [["a/1.jpg", "b/1.jpg"]]
    assert ax_run(project, root, **ours).text == first.text
    assert ax_run(project, root, "quick", "alternative", **ours).text == first.text

    root.rename(tmp_path / "unplugged")
    with (project.path / "dev/a_duplicates.py").open("a") as source:
        source.write("# changed\n")
    again = ax_run(project, root, "noscan", "alternative", reload=True, **ours)
    assert again.report == first.report
    assert re.search(r"duplicates +(?:DONE|MAKE)", again.output)
    scans = axdup.json("history")["scans"]
    assert len(scans) == 4
    assert scans[3]["time"] == scans[2]["time"] and scans[3]["roots"] == [str(root)]

    stamps = [
        re.findall(r"\d{4}-\S+", project.ax("urd", f"newcomer/{name}/")[1])
        for name in ("scan", "duplicates")
    ]
    assert stamps[0] == stamps[1]
    assert len(stamps[0]) == 2
    session = project.ax("urd", f"newcomer/duplicates/{stamps[0][0]}")[1]
    assert f"newcomer/scan/{stamps[0][0]}" in session


def test_odd_names_are_exact_in_json_and_inert_in_text(project, root, flags):
    names = [f"{name} /{name}" for name in ODD_NAMES]
    write(root, dict.fromkeys(names, 1))
    run = ax_run(project, root, flags)
    assert run.groups == [sorted(names)]
    assert sum("path_base64" in file for file in run.report["groups"][0]["files"]) == 1
    assert run.text.replace("\n", "").isprintable()
    assert run.text.count("\n  ") == len(names)


def test_a_root_may_have_an_odd_name(project, root, flags):
    root = root / os.fsdecode(b"a, b\xff\n")
    write(root, {"a.jpg": 1, "b.jpg": 1})
    assert ax_run(project, root, flags).groups == [["a.jpg", "b.jpg"]]


def test_unreadable_files_are_listed_and_tried_again(tmp_path):
    modes = {"alone.jpg": 0, "b.jpg": 0, "dark": 0o400, "locked": 0}
    files = {"a.jpg": 1, "b.jpg": 1, "locked/c.jpg": 1, "alone.jpg": b"1", "dark/d.jpg": 2}
    project = Project(tmp_path / "project")
    project.prefix = UNPRIVILEGED
    with project:
        for flags in "", "quick":
            write(root := tmp_path / f"photos{flags}", files)
            for name, mode in modes.items():
                (root / name).chmod(mode)
            run = ax_run(project, root, flags, expect=3)
            assert run.report["skipped"] == [
                {"path": f"{root}/{name}", "reason": "Permission denied"}
                for name in ("alone.jpg", "b.jpg", "dark/d.jpg", "locked")
            ]
            assert f"{root}/locked: Permission denied" in run.text
            for name in modes:
                (root / name).chmod(0o700)
            assert ax_run(project, root, flags).groups == [["a.jpg", "b.jpg", "locked/c.jpg"]]


def test_a_named_library_has_the_keeper(tmp_path, project, root):
    write(root, {"a/1.jpg": 1, "b/1.jpg": 1})
    catalogue = lightroom(tmp_path / "lr/My.lrcat", root, ["b/1.jpg"])
    run = ax_run(project, root, AXDUP_LIBRARY=catalogue, AXDUP_STATE=tmp_path / "state")
    keeper, _ = run.report["groups"][0]["files"]
    assert (keeper["path"], keeper["library"]) == (f"{root}/b/1.jpg", str(catalogue))


def test_an_empty_tree_gives_an_empty_report(project, root, flags):
    run = ax_run(project, root, flags)
    assert (run.groups, run.report["stats"]["files"]) == ([], 0)
    assert "no duplicates" in run.text


@pytest.mark.parametrize(
    ("flag", "variables", "message"),
    [
        ("", {"AXDUP_INPUT": "/no/such"}, "Cannot scan /no/such: No such file or directory"),
        ("", {"AXDUP_INPUT": __file__}, "it is not a folder"),
        ("quik", {}, "Unknown flag 'quik'"),
        ("", {"AXDUP_READERS": "many"}, "must be a number"),
    ],
)
def test_bad_settings_get_a_clear_error(project, flag, variables, message):
    code, output = project.ax("run", "--quick", "-f", flag, **variables)
    assert code == 2
    assert message in output
    assert "Traceback" not in output


def test_the_shell_commands_show_something_readable(project, root):
    write(root, {"a.jpg": 1, ODD_NAMES[3]: 1})
    digest = ax_run(project, root).report["groups"][0]["digest"]
    assert "Hashed 2 files" in project.ax("job", "-O", "scandir")[1]
    assert "digest" in project.ax("ds", "scandir")[1]
    assert (
        f"{root}/a.jpg\t10000\t{digest}"
        in project.ax("cat", "scandir", "name", "size", "digest")[1]
    )
    listing = project.ax("method")[1]
    for method in METHODS:
        assert re.search(rf"^ +{method} +\w", listing, re.MULTILINE)
    assert f"{project.path}/workdirs/dev/" in project.ax("run", "--full-path", AXDUP_INPUT=root)[1]


def test_the_board_shows_results_and_the_jobs_data_and_code_behind_them(project, root):
    hostile = "<img src=x onerror=document.title='owned'>"
    write(root, {f"{hostile}/{name}": 1 for name in ODD_NAMES})
    run = ax_run(project, root, script="alternative")
    scandir = re.search(r"scandir +(?:DONE|MAKE) +(\S+)", run.output)[1]
    with browser_page() as page:
        page.goto(f"http://{project.board}/")
        page.get_by_text("1 group of duplicates").first.wait_for()
        for path, text in {
            f"job/{scandir}": hostile,
            f"dataset/{scandir}": "digest",
            "urd/someone/duplicates/latest": "dataset_sort",
        }.items():
            page.goto(f"http://{project.board}/{path}")
            assert text in page.inner_text("body")
            assert page.locator("img[src=x]").count() == 0
        page.goto(f"http://{project.board}/job/{scandir}/method.tar.gz/")
        page.get_by_text("a_scandir.py").click()
        assert "def analysis" in page.inner_text("body")


def test_the_board_opens_on_a_contact_sheet_with_placeholders(project, root):
    red = io.BytesIO()
    Image.new("RGB", (600, 400), "red").save(red, "BMP")
    files = {"red.bmp": red.getvalue(), ODD_NAMES[3]: 1, "film.mov": 2}
    write(root, {f"{folder}/{name}": files[name] for name in files for folder in "ab"})
    ax_run(project, root)
    sheet = Image.open(project.path / "results/overview.png")
    first, second, third, none = (sheet.getpixel((40 + 284 * n, 120)) for n in range(4))
    assert first[0] > 240 > 15 > first[1]
    assert first != second == third != none
    assert re.search(r"overview +link", ax_run(project, root).output)
    with browser_page() as page:
        page.goto(f"http://{project.board}/")
        page.locator(".result").first.locator("img").wait_for()


def test_the_method_in_the_guide_to_extending_runs(project, root):
    guide = (CHECKOUT / "docs/exax.md").read_text()
    for name, source in re.findall(r"```python\n# (dev/\w+\.py)\n(.*?)```", guide, re.DOTALL):
        (project.path / name).write_text(source)
    write(root, {"a.jpg": 1, "d/b.JPG": 2, "c.png": 3})
    code, output = project.ax("run", "formats", AXDUP_INPUT=root)
    assert code == 0, output
    assert (project.path / "results/formats.txt").read_text() == ".jpg 20000\n.png 10000\n"


def test_every_method_depends_on_all_of_axdups_code():
    for method in METHODS:
        assert importlib.import_module(f"dev.a_{method}").depend_extra == ("axdup.b3",)
    package, checksums = CHECKOUT / "axdup", CHECKOUT / "dev/axdup.b3"
    checked = subprocess.check_output([need("b3sum"), "-c", checksums], cwd=package, text=True)
    modules = {f"{path.relative_to(package)}: OK" for path in package.rglob("*.py")}
    assert modules <= set(checked.splitlines())
