"""A scan of the last release opens whole, and a clean trusts none of its answers."""

import json

from tests.support.helpers import snapshot, write
from tests.support.keepers import opened, photo, saved, scaled


def test_its_scan_is_compared_and_cleaned_by_the_rules_of_today(last, axdup, root):
    original = saved(photo(1), quality=92)
    files = {
        "a/1.jpg": original,
        "a/plain.jpg": saved(scaled(opened(original), 0.6), quality=75),
        "a/commented.jpg": saved(scaled(opened(original), 0.5), quality=75, comment="At the lake"),
        "synced/.stfolder/marker": b"",
    }
    write(root, files | dict.fromkeys(["a/2.mov", "b/2.mov", "synced/2.mov"], 2))
    earlier, before = last.on(axdup.state), snapshot(root)
    earlier("scan", root, "--similar")
    [inventory] = axdup.state.glob("workdir/*/inventory.json")
    assert json.loads(inventory.read_bytes())["version"] == 2
    assert len(earlier.json("clean", "--versions", "same-photo")["operations"]) == 4

    axdup("clean", "--similar", "--apply")
    gone = before.keys() - snapshot(root).keys()
    assert gone == {"a/plain.jpg", "b/2.mov"}
    axdup("undo")
    assert snapshot(root) == before
    axdup("scan", root)
    axdup("diff", "--exit-code")
