"""The project as an ExAx user meets it: scripts, Urd, the shell commands and the board."""

import ast
import importlib
import io
import re
from pathlib import Path

import pytest
from PIL import Image

from tests.support.helpers import ODD_NAMES, ax_run, browser_page, write
from tests.support.project import CHECKOUT, Project

METHODS = sorted(path.stem[2:] for path in (CHECKOUT / "dev").glob("a_*.py"))


def test_alternative_gives_the_same_report_and_noscan_does_not_touch_the_photos(tmp_path, root):
    write(root, {"a/1.jpg": 1, "b/1.jpg": 1, "b/2.jpg": 2})
    with Project(tmp_path / "project") as project:
        code, output = project.ax("run", "alternative", "-f", "noscan")
        assert (code, "no scan yet" in output) == (2, True)

        first = ax_run(project, root, script="alternative")
        assert first.groups == [["a/1.jpg", "b/1.jpg"]]
        assert ax_run(project, root).text == first.text
        assert ax_run(project, root, "quick", "alternative").text == first.text

        root.rename(tmp_path / "unplugged")
        with (project.path / "dev/a_duplicates.py").open("a") as source:
            source.write("# changed\n")
        again = ax_run(project, root, "noscan", "alternative", reload=True)
        assert again.report == first.report
        assert re.search(r"duplicates +DONE", again.output)

        stamps = [
            re.findall(r"\d{4}-\S+", project.ax("urd", f"someone/{name}/")[1])
            for name in ("scan", "duplicates")
        ]
        assert stamps[0] == stamps[1]
        assert len(stamps[0]) == 2
        assert (
            f"someone/scan/{stamps[0][0]}"
            in project.ax("urd", f"someone/duplicates/{stamps[0][0]}")[1]
        )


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
    scandir = re.search(r"scandir +DONE +(\S+)", run.output)[1]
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


def test_the_method_in_the_guide_to_extending_runs(tmp_path, root):
    guide = (CHECKOUT / "docs/extending.md").read_text()
    files = re.findall(r"```python\n# (dev/\w+\.py)\n(.*?)```", guide, re.DOTALL)
    project = Project(tmp_path / "project")
    for name, source in files:
        (project.path / name).write_text(source)
    write(root, {"a.jpg": 1, "d/b.JPG": 2, "c.png": 3})
    with project:
        code, output = project.ax("run", "formats", AXDUP_INPUT=root)
    assert code == 0, output
    assert (project.path / "results/formats.txt").read_text() == ".jpg 20000\n.png 10000\n"


def our_imports(path, found):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            modules = [node.module or "", *(f"{node.module}.{name.name}" for name in node.names)]
        else:
            modules = [name.name for name in node.names] if isinstance(node, ast.Import) else []
        for module in modules:
            file = CHECKOUT / f"{module.replace('.', '/')}.py"
            if module.startswith("axdup.") and file.exists() and file not in found:
                found.add(file)
                our_imports(file, found)
    return found


@pytest.mark.parametrize("method", METHODS)
def test_every_method_depends_on_all_that_it_imports(method):
    module = importlib.import_module(f"dev.a_{method}")
    listed = set(map(Path, getattr(module, "depend_extra", ())))
    assert our_imports(Path(module.__file__), set()) <= listed
