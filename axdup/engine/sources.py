"""The files that a method's `depend_extra` lists."""

import functools
import os
from pathlib import Path

from blake3 import blake3

from axdup.engine.variables import RUN_DIR

_PACKAGE = Path(__file__).parent.parent
_EVERYWHERE = ("model", "fs", "display.py", "engine/sources.py", "engine/variables.py")


def sources(*parts: str) -> list[str]:
    """Packages or modules. ExAx rebuilds a job when they change, but does not follow imports."""
    digests = {path: digest for part in (*parts, *_EVERYWHERE) for path, digest in _files(part)}
    if RUN_DIR not in os.environ:
        return sorted(str(_PACKAGE / path) for path in digests)
    # ExAx packs these files each time that it starts, which the command's server does for each
    # scan. A list of their digests changes just as they do, and is one file.
    text = "".join(f"{digests[path]}  {path}\n" for path in sorted(digests))
    listing = Path(os.environ[RUN_DIR], f"sources-{blake3(text.encode()).hexdigest(8)}.txt")
    listing.write_text(text)
    return [str(listing)]


@functools.cache
def _files(part: str) -> list[tuple[str, str]]:
    """Each one's path within the package, and its digest."""
    top = _PACKAGE / part
    paths = top.rglob("*.py") if top.is_dir() else [top]
    return [
        (str(path.relative_to(_PACKAGE)), blake3(path.read_bytes()).hexdigest()) for path in paths
    ]
