"""Which file a new one used to be, when its bytes are not those of any that has gone."""

from axdup.backups.moved_files import MovedFiles, NewFile
from axdup.model.drives import DriveFile, Lapse


def was(path, inode, digest):
    return DriveFile(1, 1, path, inode, 100, 5, 6, digest, True, None, None, Lapse.NONE)


def now(path, inode, digest=b"other", size=100, mtime=5, ctime=7):
    return NewFile(2, path, inode, size, mtime, ctime, digest)


ONE, TWO, TWIN = was("a/1", 11, b"one"), was("a/2", 12, b"two"), was("a/3", 13, b"one")
CASES = {
    "renamed": ([ONE], [now("b/9", 11)], (ONE, True)),
    "unreadable": ([ONE], [now("b/9", 11, None)], (ONE, True)),
    "with no inodes": ([ONE, TWO], [now("b/1", 0), now("b/2", 0, b"two")], (ONE, True)),
    "beside its twin": ([ONE, TWIN], [now("b/1", 0), now("b/3", 0, b"one")], (ONE, True)),
    "swapped": ([ONE, TWO], [now("a/2", 11), now("a/1", 12, b"two")], (ONE, True)),
    "cut short in a moved folder": ([ONE], [now("b/1", 11, size=0, ctime=6)], (ONE, True)),
    "moved and resized": ([ONE], [now("b/1", 11, size=120)], (ONE, True)),
    "renamed and resized": ([ONE], [now("b/9", 11, size=120)], (ONE, False)),
    "one of many with its time": ([ONE, TWO], [now("b/9", 11)], (ONE, False)),
    "intact": ([ONE], [now("b/1", 11, b"one")], None),
    "edited in place": ([ONE], [now("a/1", 11)], None),
    "moved and written to": ([ONE], [now("b/1", 11, mtime=8)], (ONE, True)),
    "emptied among its neighbours": (
        [ONE, TWO],
        [now("b/1", 0, size=0, mtime=8), now("b/2", 0, b"two")],
        (ONE, True),
    ),
    "another of its name": ([ONE], [now("b/1", 19, mtime=8)], None),
    "a namesake": ([ONE], [now("b/1", 0), now("c/1", 0, b"one")], None),
    "a stranger": ([ONE], [now("b/9", 19)], None),
}


def test_a_file_is_followed_by_its_time_and_its_inode_or_name():
    for name, (departed, arrivals, expected) in CASES.items():
        replaced = next((file for file in departed if file.path == arrivals[0].path), None)
        assert MovedFiles(departed, arrivals).of(arrivals[0], replaced) == expected, name
