"""What a photo manager's library says of a file, as far as that bears on cleaning."""

from typing import Literal, NamedTuple, TypeAlias

from axdup.display import counted, quote

# A companion goes with a listed photo. A program's own files are its catalogue and its previews.
Role: TypeAlias = Literal["item", "binned", "companion", "own"]

_ALBUMS_SHOWN = 5


class Listed(NamedTuple):
    program: str
    library: str  # the path of its catalogue
    role: Role = "item"
    stars: int = 0
    albums: tuple[str, ...] = ()
    synced: tuple[str, str] | None = None  # its library's folder, and the cloud that syncs that

    @property
    def is_item(self) -> bool:
        return self.role in ("item", "binned")

    @property
    def description(self) -> str:
        """Such as "the Lightroom library /a/b.lrcat, with 4 stars, in the album Rome"."""
        parts = [f"the {self.program} library {quote(self.library)}"]
        if self.role == "binned":
            parts.append("in its bin")
        if self.stars > 0:
            parts.append(f"with {counted(self.stars, 'star')}")
        if self.albums:
            names = ", ".join(map(quote, self.albums[:_ALBUMS_SHOWN]))
            if (more := len(self.albums) - _ALBUMS_SHOWN) > 0:
                names += f" and {more:,} more"
            parts.append(f"in the {'albums' if len(self.albums) > 1 else 'album'} {names}")
        return ", ".join(parts)
