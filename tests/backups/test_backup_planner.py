"""The planner's steps, played on a dictionary, against a mirror made by copying everything."""

from hypothesis import given, settings
from hypothesis import strategies as st

from axdup.backups.backup_names import plain_path, respelled_paths
from axdup.backups.backup_planner import Difference, plan_backup
from axdup.fs.spelling import fitted, folded
from axdup.model.drives import DriveFile, Lapse

quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)


def clash(one, other):
    return f"{one}/".startswith(f"{other}/") or f"{other}/".startswith(f"{one}/")


def possible(tree):
    """No file is also a folder."""
    return {x: v for x, v in tree.items() if not any(y.startswith(f"{x}/") for y in tree)}


def trees(names):
    paths = st.lists(st.sampled_from(names), min_size=1, max_size=2).map("/".join)
    return st.dictionaries(paths, st.tuples(st.integers(1, 4), st.booleans()), max_size=7).map(
        possible
    )


def file(path, content, damage=None):
    return DriveFile(0, 0, path, 0, content, 0, 0, bytes([content]), True, None, damage, Lapse.NONE)


def plan(archive, backup, damaged=(), foreign=(), **options):
    wanted = {
        x: file(x, content, "rot" if x in damaged else None) for x, content in archive.items()
    }
    present = {x: file(x, content) for x, content in backup.items()}
    return plan_backup(
        Difference(wanted.items(), present, lambda x: x.path not in foreign, **options)
    )


def played(steps, archive, backup):
    after = dict(backup)
    for step in steps:
        if step.action != "copy":
            del after[step.old_path or step.path]
    for step in steps:
        if step.action != "quarantine":
            assert not any(clash(step.path, other) for other in after)
            after[step.path] = backup[step.old_path] if step.old_path else archive[step.path]
    return after


def split(tree):
    return {x: content for x, (content, _) in tree.items()}, {x for x in tree if tree[x][1]}


@quick
@given(trees("abc"), trees("abc"))
def test_the_steps_make_a_mirror_and_copy_only_what_no_rename_can_give(one, other):
    (archive, _), (backup, _) = split(one), split(other)
    steps = plan(archive, backup).steps
    assert played(steps, archive, backup) == archive
    ours, theirs = list(archive.values()), list(backup.values())
    lacking = sum(max(0, ours.count(x) - theirs.count(x)) for x in set(ours))
    assert sum(step.action in ("copy", "replace") for step in steps) == lacking


@quick
@given(trees("abc"), trees("abc"))
def test_damage_is_not_copied_and_what_is_foreign_or_still_needed_stays(one, other):
    (archive, damaged), (backup, foreign) = split(one), split(other)
    found = plan(archive, backup, damaged, foreign)
    after = played(found.steps, archive, backup)
    assert not damaged & {x.path for x in found.steps if x.action in ("copy", "replace")}
    assert set(found.foreign) == {x for x in foreign if archive.get(x) != backup[x]}
    assert all(after[x] == backup[x] for x in foreign)
    assert set(found.blocked) == {x for x in archive if after.get(x) != archive[x]}
    assert set(archive.values()) & set(backup.values()) <= set(after.values())
    for path in found.blocked:
        assert after.get(path) == backup.get(path)
        assert path in damaged or any(clash(path, other) for other in after)


def test_a_file_that_grew_too_large_for_the_disk_keeps_its_older_backup():
    found = plan({"film": 4, "photo": 3}, {"film": 2}, largest_file=3)
    assert [(step.action, step.path) for step in found.steps] == [("copy", "photo")]
    assert found.blocked == {"film": "The backup's disk takes no file over 3 B"}


@quick
@given(trees(["a", "A", "a~2", "a:", "a_", "A?", "a.", "b.x", "B.x"]))
def test_respelled_names_fit_the_disk_and_differ_there(tree):
    changed = respelled_paths([(x.rpartition("/")[0], [x.split("/")[-1]]) for x in tree], fitted)
    paths = [changed.get(path, path) for path in tree]
    assert all(fitted(name) == name for path in paths for name in path.split("/"))
    assert len(possible(dict.fromkeys(map(folded, paths)))) == len(tree)
    assert all(plain_path(old) == plain_path(new) for old, new in changed.items())
