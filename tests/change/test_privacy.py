"""Photos that a folder hid from other users stay hidden after an import or an undo."""

import os
import stat
import zipfile

import pytest

from tests.support.helpers import content, write


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def modes(root):
    return {str(x.relative_to(root)): stat.S_IMODE(x.stat().st_mode) for x in root.rglob("*")}


def test_imported_folders_are_as_private_as_their_sources(axdup, root, tmp_path):
    sources = ["open", "own", "home/pictures", "family", "hidden/in.zip", "own.zip", "into-old"]
    for source in sources:
        name = source.replace("/", "-")
        if source.endswith(".zip"):
            (tmp_path / source).parent.mkdir(exist_ok=True)
            with zipfile.ZipFile(tmp_path / source, "w") as pack:
                pack.writestr(f"new/{name}/1.jpg", content(name))
        else:
            write(tmp_path / source, {"old/1.jpg" if "old" in name else f"new/{name}/1.jpg": name})
    for path in "own", "home", "hidden", "into-old":
        (tmp_path / path).chmod(0o700)
    (tmp_path / "own.zip").chmod(0o600)
    (tmp_path / "family").chmod(0o750)
    write(root, {"old/0.jpg": 0})
    paths = (tmp_path / source for source in sources)
    axdup("import", *paths, "--into", root, "--layout", "{folder}", "--apply")
    private = "own", "home-pictures", "hidden-in.zip", "own.zip"
    folders = {"open": 0o755, "family": 0o750, **dict.fromkeys(private, 0o700)}
    assert modes(root) == {
        **{".axdup": 0o700, ".axdup/checksums.b3": 0o644, ".axdup/record.jsonl": 0o644},
        **{"new": 0o755, "old": 0o755, "old/0.jpg": 0o644, "old/1.jpg": 0o600},
        **{"old/1.jpg.xmp": 0o600, "new/own.zip/1.jpg.xmp": 0o644},  # with their sources' names
        **{f"new/{name}": mode for name, mode in folders.items()},
        **{f"new/{name}/1.jpg": 0o644 for name in folders},
    }


@pytest.mark.parametrize("action", ["quarantine", "delete"])
def test_an_undo_makes_folders_again_as_they_were(axdup, root, action):
    write(root, {"a/1.jpg": 1, "own/inner/1.jpg": 1, "open/1.jpg": 1})
    (root / "own").chmod(0o700)
    before = modes(root)
    axdup("scan", root, "--keep", root / "a")
    axdup("clean", "--action", action, "--apply")
    in_quarantine = [x for x in root.glob(".axdup-quarantine/**/*") if x.is_dir()]
    assert [x.stat().st_mode & 0o777 for x in in_quarantine] == [0o700] * 4 * (action != "delete")
    for folder in "own/inner", "own", "open":
        (root / folder).rmdir()
    axdup("undo")
    assert modes(root) == before
