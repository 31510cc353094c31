"""The files that a method's `depend_extra` lists."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
_EVERYWHERE = ("model", "fs", "engine/sources.py")


def sources(*parts: str) -> list[str]:
    """Packages or modules. ExAx rebuilds a job when they change, but does not follow imports."""
    paths = [_PACKAGE / part for part in (*parts, *_EVERYWHERE)]
    files = [file for path in paths for file in (path.rglob("*.py") if path.is_dir() else [path])]
    return sorted(set(map(str, files)))
