import os

from axdup.fs.tree import walk_tree
from tests.support.helpers import write


def paths(top, *arguments, **options):
    return [os.path.relpath(x.path, top) for x in walk_tree(str(top), *arguments, **options)]


def test_it_lists_all_that_it_may_enter_and_follows_no_symlink(tmp_path):
    write(tmp_path, {"b/2": 1, "b/1": 1, "a/c/3": 1, "closed/4": 1})
    (tmp_path / "link").symlink_to("b")
    found = paths(tmp_path, lambda folder: not folder.endswith("closed"), by_name=True)
    assert found == ["a", "b", "closed", "link", "b/1", "b/2", "a/c", "a/c/3"]


def test_a_folder_that_cannot_be_listed_is_told_and_the_rest_goes_on(tmp_path):
    write(tmp_path, {"a/1": 1})
    (tmp_path / "b").mkdir()
    errors = []

    def enter(folder):
        if folder.endswith("b"):
            os.rmdir(folder)
        return True

    found = paths(tmp_path, enter, lambda *error: errors.append(error), by_name=True)
    assert found == ["a", "b", "a/1"]
    assert [(path, type(error)) for path, error in errors] == [(f"{tmp_path}/b", FileNotFoundError)]
