"""Records as the JSON text that users read: ASCII only, and spaced as `json.dumps` does it."""

import json
import re
from collections.abc import Iterable, Iterator

import msgspec

_NOT_PLAIN = re.compile(r"[^ -~]+")


class Encoded(str):
    """An item of a list that is JSON already."""


def encode(record: object) -> str:
    """On one line."""
    try:
        text = msgspec.json.format(msgspec.json.encode(record), indent=0).decode()
    except UnicodeEncodeError:  # a lone surrogate, in a message that names a file
        return json.dumps(msgspec.to_builtins(record))
    if text.isascii() and "\x7f" not in text:
        return text
    return _NOT_PLAIN.sub(_escape, text)


def _escape(match: re.Match[str]) -> str:
    return json.dumps(match.group()).strip('"')


def document(record: msgspec.Struct) -> Iterator[str]:
    """The record's `format` and `version` share the first line."""
    fields = msgspec.structs.asdict(record)
    head = {name: fields.pop(name) for name in ("format", "version")}
    yield encode(head).removesuffix("}")
    yield from _lines(fields)


def extended(stored: str, more: msgspec.Struct) -> Iterator[str]:
    """A document with more fields at its end. It is not parsed."""
    yield stored.removesuffix("}\n")
    yield from _lines(msgspec.structs.asdict(more))


def _lines(fields: dict[str, object]) -> Iterator[str]:
    for name, value in fields.items():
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
        yield separator + (item if isinstance(item, Encoded) else encode(item))
        separator = ",\n  "
