"""Records as the JSON that users read: ASCII only, and spaced as `json.dumps` does it.

A dataclass is written with its public fields in order, and those at their default are left out.
One whose JSON is to differ from that has a method `_json`, which returns the fields to write.

JSON holds only Unicode, so a path that is not UTF-8 has a `_base64` twin with its exact bytes.
"""

import dataclasses
import json
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

import msgspec

from axdup.display import joined
from axdup.model.path_text import NAMES_ARE_UTF8, spell, spell_all

REPORT = "axdup-report"
VERSION = 1

_PATH = frozenset(
    {"path", "keeper", "to", "link_of", "other", "version", "at", "by", "from", "library"}
)
_PATHS = frozenset({"roots", "references"})
_SIMPLE = frozenset({str, int, float, bool, type(None)})
_NEXT_ITEM = ",\n  "

Fields = dict[str, object]


class _Encoded(str):
    """Items of a list that are JSON already."""


def encoded(items: Iterable[str]) -> Iterator[str]:
    """For a list in a `document`, whose items are JSON already."""
    return map(_Encoded, joined(_NEXT_ITEM, items))


class Flat(list[Fields]):
    """The fields of records that hold no further record, which spares the search for one."""


_SEQUENCES = frozenset({tuple, list, Flat})


def pick(record: object, *names: str) -> Fields:
    """These fields in this order, whatever their values."""
    return {name: getattr(record, name) for name in names}


def paths(names: Iterable[str]) -> list[Fields]:
    """A list of paths is one of objects, so that each has room for its twin."""
    return [{"path": name} for name in names]


def document(format: str, /, **fields: object) -> Iterator[str]:
    """A field that is None is left out.

    A list, an iterator or a tuple of records has one item on each line. An iterator is written as
    it comes.
    """
    yield encode({"format": format, "version": VERSION}).removesuffix("}")
    yield from _lines(fields)


def _lines(fields: Fields) -> Iterator[str]:
    for name, value in _spelled(fields).items():
        if isinstance(value, tuple) and value and not isinstance(value[0], str):
            value = iter(value)
        if isinstance(value, list | Iterator):
            yield f',\n "{name}": ['
            yield from _items(value)
            yield "]"
        elif value is not None:
            yield f',\n "{name}": {encode(value)}'
    yield "}\n"


def _items(items: Iterable[object]) -> Iterator[str]:
    separator = "\n  "
    for item in items:
        yield separator + (item if isinstance(item, _Encoded) else encode(item))
        separator = _NEXT_ITEM


def encode(value: object) -> str:
    """On one line."""
    fields = _plain(value, spelling=not NAMES_ARE_UTF8)
    try:
        text = msgspec.json.format(msgspec.json.encode(fields), indent=0).decode()
    except UnicodeEncodeError:  # a lone surrogate, from a name that is not UTF-8
        return json.dumps(_plain(value, spelling=True))
    # msgspec is the faster, but only `json` escapes these.
    return text if text.isascii() and "\x7f" not in text else json.dumps(fields)


def _plain(value: Any, spelling: bool) -> object:
    """With every record as a dict."""
    kind: type = type(value)
    if kind in _SIMPLE or (kind is Flat and not spelling):
        return value
    if kind in _SEQUENCES:
        return [_plain(item, spelling) for item in value]
    fields = _fields_getter(kind)(value)
    for name, item in fields.items():
        if type(item) not in _SIMPLE:
            fields[name] = _plain(item, spelling)
    return _spelled(fields) if spelling else fields


@cache
def _fields_getter(kind: Any) -> Callable[[Any], Fields]:
    if issubclass(kind, dict):
        return dict
    if hasattr(kind, "_json"):
        return kind._json  # type: ignore[no-any-return]
    public = [(x.name, x.default) for x in dataclasses.fields(kind) if not x.name.startswith("_")]
    return lambda record: {
        name: value for name, default in public if (value := getattr(record, name)) != default
    }


def _spelled(fields: Fields) -> Fields:
    spelled: Fields = {}
    for name, value in fields.items():
        exact: object = None
        if name in _PATH and isinstance(value, str):
            value, exact = spell(value)
        elif name in _PATHS and isinstance(value, tuple | list):
            value, exact = spell_all(value)
        spelled[name] = value
        if exact:
            spelled[f"{name}_base64"] = exact
    return spelled
