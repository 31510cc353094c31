"""A list for a million records, which as Python objects would take ten times the memory."""

import pickle
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import TypeVar, overload

_Item = TypeVar("_Item")
_PAGE = 2_048  # items


class Packed(Sequence[_Item]):
    """It only grows, and is compressed a page at a time. Read it in order, not by index."""

    def __init__(self, items: Iterable[_Item] = ()) -> None:
        self._pages: list[bytes] = []
        self._last: list[_Item] = []
        self.extend(items)

    def append(self, item: _Item) -> None:
        self._last.append(item)
        if len(self._last) == _PAGE:
            self._pages.append(zlib.compress(pickle.dumps(self._last), 1))
            self._last = []

    def extend(self, items: Iterable[_Item]) -> None:
        for item in items:
            self.append(item)

    def _page(self, number: int) -> list[_Item]:
        is_last = number == len(self._pages)
        return self._last if is_last else pickle.loads(zlib.decompress(self._pages[number]))

    def __len__(self) -> int:
        return len(self._pages) * _PAGE + len(self._last)

    def __iter__(self) -> Iterator[_Item]:
        return chain.from_iterable(map(self._page, range(len(self._pages) + 1)))

    @overload
    def __getitem__(self, index: int) -> _Item: ...
    @overload
    def __getitem__(self, index: slice) -> list[_Item]: ...
    def __getitem__(self, index: int | slice) -> _Item | list[_Item]:
        if isinstance(index, slice):
            return list(self)[index]
        page, place = divmod(range(len(self))[index], _PAGE)
        return self._page(page)[place]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"Packed({len(self):,} items, from {list(islice(self, 3))})"
