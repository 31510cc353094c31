"""Read chosen members of several packs, and unpack one for a decoder that needs a file."""

import os
from collections.abc import Iterator
from contextlib import ExitStack

from axdup.model.source_files import InPack
from axdup.packs.reader import Pack


class OpenPacks(ExitStack):
    """Keeps each pack open where its reading stopped, so that members in order cost one pass."""

    def __init__(self) -> None:
        super().__init__()
        self._packs: dict[str, Pack] = {}

    def chunks(self, member: InPack) -> Iterator[bytes]:
        if member.pack not in self._packs:
            self._packs[member.pack] = self.enter_context(Pack(os.path.realpath(member.pack)))
        return self._packs[member.pack].chunks(member.number)

    def unpack(self, member: InPack, path: str) -> None:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "wb") as file:
            file.writelines(self.chunks(member))


def reading_order(packed: InPack | None) -> tuple[str, int]:
    """A compressed tar can only be read forwards."""
    return (packed.pack, packed.number) if packed else ("", 0)
