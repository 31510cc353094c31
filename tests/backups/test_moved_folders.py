"""Folders that move whole are followed without a look at each file."""

import os
import shutil

import axdup
from tests.backups.test_backup import PHOTO, actions, files_in
from tests.backups.test_backup import pair as pair
from tests.support.helpers import settle, write


def test_folders_that_move_whole_are_followed_and_one_with_a_rotten_file_is_not_trusted(pair):
    write(pair.archive, {"twin/b": "b", "twin/c": "c"})
    pair.mirrors()
    for folder in "trip", "twin", "2024":  # as from another disk, so that no stamp is kept
        shutil.copytree(pair.archive / folder, pair.archive / "old" / folder)
        shutil.rmtree(pair.archive / folder)
    rotten = pair.archive / "old/2024/a.jpg"
    was = rotten.stat()
    rotten.write_bytes(PHOTO[:-200] + bytes(200))
    os.utime(rotten, ns=(was.st_atime_ns, was.st_mtime_ns))
    settle()
    update = axdup.update_drive("Archive", state=pair.state)
    assert (update.moved, update.new, update.deleted) == (6, 0, 0)
    assert [item.path for item in update.damaged + update.unexplained] == [str(rotten)]
    assert actions(pair.run()) == {"rename": 6}
    assert files_in(pair.backup) == files_in(pair.archive) | {"old/2024/a.jpg": PHOTO}
