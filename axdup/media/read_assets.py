"""Read what a file holds, with its sidecars. The parsing is done in the decoder's child process."""

import functools
import os
import time
from collections.abc import Iterable

from axdup.fs.opened import is_settled
from axdup.media.pictures import picture_calls
from axdup.media.videos import video_calls
from axdup.model.assets import Assets, Tags, with_sidecars
from axdup.model.companions import families, may_have_tags, tag_sidecars
from axdup.model.filetypes import is_video
from axdup.model.pictures import Failure


def read_assets(path: str, digest: str, sidecars: Iterable[str] | None = None) -> Assets | Failure:
    """As the file and its sidecars are now, and examined. They are looked for unless given."""
    found = (video_calls if is_video(path) else picture_calls).assets(path, digest)
    return found if isinstance(found, Failure) else add_sidecars(found, path, sidecars)


def add_sidecars(assets: Assets, path: str, sidecars: Iterable[str] | None = None) -> Assets:
    paths = sidecars_of(path) if sidecars is None else sidecars
    # Takeout's come first, so that what was set later in a photo manager overrules them.
    ordered = sorted(filter(may_have_tags, paths), key=lambda p: (p.lower().endswith(".xmp"), p))
    return with_sidecars(assets, map(read_sidecar, ordered))


def read_sidecar(path: str) -> Tags | None:
    """The tags of an XMP file or of Takeout's JSON. None if it cannot be read."""
    found = picture_calls.sidecar(path)
    return None if isinstance(found, Failure) else found


def sidecars_of(path: str) -> list[str]:
    """The paths of the sidecars that may have tags for it."""
    folder, name = os.path.split(path)
    folder = folder or os.curdir
    try:
        changed = os.stat(folder).st_mtime_ns
        find = _families_in if is_settled(changed, time.time_ns()) else _families_in.__wrapped__
        family = find(folder, changed).get(name, ())
    except FileNotFoundError:
        return []
    return [os.path.join(folder, member) for member in tag_sidecars(name, family)]


@functools.lru_cache(64)
def _families_in(folder: str, changed: int) -> dict[str, tuple[str, ...]]:
    """Kept while the folder is unchanged, or a large one would be listed for each picture."""
    return families(os.listdir(folder))
