"""The files that a method's `depend_extra` lists."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
_EVERYWHERE = ("model", "fs", "display.py", "engine/sources.py")


def sources(*parts: str) -> list[str]:
    """Packages or modules. ExAx rebuilds a job when they change, but does not follow imports."""
    tops = [_PACKAGE / part for part in (*parts, *_EVERYWHERE)]
    return sorted({str(x) for top in tops for x in (top.rglob("*.py") if top.is_dir() else [top])})
