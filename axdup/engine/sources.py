"""One small file that changes whenever axdup's code does. ExAx copies it into every job."""

from pathlib import Path

from blake3 import blake3

from axdup.fs.atomic import replacing

_PACKAGE = Path(__file__).parent.parent
_SOURCES = (".py", ".c", ".h", ".sql")


def write_checksums(target: Path) -> None:
    """As `b3sum` prints them in the package's folder."""
    sources = sorted(path for path in _PACKAGE.rglob("*") if path.suffix in _SOURCES)
    text = "".join(
        f"{blake3(path.read_bytes()).hexdigest()}  {path.relative_to(_PACKAGE)}\n"
        for path in sources
    )
    if not target.exists() or target.read_text() != text:
        with replacing(target) as file:
            file.write(text.encode())
