"""Take a copy's name away.

Until the keeper is proved to be another file, the copy's bytes stay under a second name beside it.
After any failure or kill, `recovery.put_back` gives them their own name again.
"""

from axdup.change import distinct_files
from axdup.change.compare_with_keeper import Pair
from axdup.fs.atomic import delete_closed, rename_new


def set_aside(pair: Pair, aside: str) -> None:
    rename_new(pair.copy.path, aside)
    pair.copy.follow(aside)  # an editor may have saved a new file under the name just now
    distinct_files.require_keeper_apart(pair, aside)


def delete_copy(pair: Pair, aside: str) -> None:
    set_aside(pair, aside)
    pair.copy.close()  # NFS and FUSE would keep an open file, under a hidden name
    delete_closed(aside)
