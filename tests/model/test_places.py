"""The keeper rules and the places, against a naive reading of the table of places."""

from hypothesis import given
from hypothesis import strategies as st

from axdup.match.exact import find_groups
from axdup.model.inventory import Inventory
from axdup.model.keeper import Chooser
from axdup.model.landmarks import Landmark, RecordedLandmarks

FOLDERS = st.sampled_from(["/a", "/a/x", "/a/x/y", "/ab", "/b", "/b/x", "/c"])
KINDS = st.sampled_from(["cache", "store", "library", "synced", "drive", "card", "backup"])


@given(st.sets(st.tuples(KINDS, FOLDERS), max_size=5), st.lists(FOLDERS, min_size=2, max_size=6))
def test_a_file_goes_only_for_a_keeper_on_its_own_side(marks, folders):
    def inside(kind, path):
        return max((f for k, f in marks if k == kind and path.startswith(f"{f}/")), default=None)

    def may_go(path, keeper):
        return (
            not (inside("store", path) or inside("library", path))
            and not (inside("backup", path) or inside("backup", keeper))
            and inside("synced", path) == inside("synced", keeper)
            and inside("drive", path) in (None, inside("drive", keeper))
            and (inside("cache", path) or not inside("cache", keeper))
            and (inside("card", path) or not inside("card", keeper))
        )

    at = {f: tuple(Landmark(k, f, "x") for k, g in marks if g == f) for _, f in marks}
    inventory = Inventory(("/",), (), "", 0, 0, {}, {}, [], [], [], landmarks=RecordedLandmarks(at))
    rows = [("digest", f"{folder}/{n}.jpg".encode(), 1, n) for n, folder in enumerate(folders)]
    (group,) = find_groups(rows, inventory, Chooser(inventory.places()))
    kept = []
    for file in group.files:
        assert file.keep != any(may_go(file.path, keeper) for keeper in kept)
        kept += [file.path] * file.keep
    if inside("cache", kept[0]):
        assert all(inside("cache", file.path) for file in group.files)
