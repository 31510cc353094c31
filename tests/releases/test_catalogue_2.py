"""Version 2 of the catalogue told damage by times. It opens whole, and is judged afresh."""

from tests.support.cameras import shot
from tests.support.helpers import Axdup, edit_in_place, settle
from tests.support.pictures import picture


def test_what_the_old_rule_called_damaged_is_repaired_only_if_it_is(last, root, tmp_path):
    right = {name: shot(picture(seed, 160, 120)) for seed, name in enumerate(["a.jpg", "b.jpg"])}
    for folder in root / "old", tmp_path / "backup":
        folder.mkdir()
    for name, data in right.items():
        (root / "old" / name).write_bytes(data)
        (tmp_path / "backup" / name).write_bytes(data)
    settle()
    axdup = Axdup(tmp_path / "state")
    earlier = last.on(axdup.state)
    earlier("drives", "add", "archive", root)
    edit_in_place(root / "old/a.jpg", right["a.jpg"].index(b"Firmware 1") + len("Firmware "))
    edit_in_place(root / "old/b.jpg", len(right["b.jpg"]) - 500)
    folder = (root / "old").rename(root / "new")
    edited = (folder / "a.jpg").read_bytes()
    assert "2 damaged files" in earlier("drives", "update", "archive")

    (drive,) = axdup.json("drives")["drives"]
    assert (drive["files"], drive["damaged"]) == (2, 2)
    axdup("drives", "add", "backup", tmp_path / "backup")
    answer = axdup.json("verify", "--repair", "--apply")
    assert [x["path"] for x in answer["changed"]] == [str(folder / "a.jpg")]
    assert [(folder / name).read_bytes() for name in right] == [edited, right["b.jpg"]]
