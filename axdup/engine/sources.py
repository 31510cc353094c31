"""The files that a method's `depend_extra` lists."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
_EVERYWHERE = (
    "database.py",
    "display.py",
    "engine/sources.py",
    "errors.py",
    "fs/*.py",
    "paths.py",
    "progress.py",
)

SIMILAR = (
    *("similar/*.py", "scanning/*.py", "cleanup/keep.py", "cleanup/verify.py", "extras.py"),
    *("report/model.py", "report/grouping.py", "cleanup/space.py", "engine/handover.py"),
)
PLANNER = tuple(f"cleanup/{name}.py" for name in ("facts", "keep", "plan", "space", "verify"))


def sources(*globs: str) -> list[str]:
    """ExAx rebuilds a method's jobs when these files change; it does not follow imports."""
    return sorted({str(path) for glob in (*globs, *_EVERYWHERE) for path in _PACKAGE.glob(glob)})
