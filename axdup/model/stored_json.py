"""Records to JSON and back, by their annotations.

msgspec converts and checks them. The text goes through `json`, since a name that is not UTF-8
holds lone surrogates, which msgspec's own encoder and decoder refuse.
"""

import json
import zlib
from typing import TypeVar

import msgspec

from axdup.display import quote
from axdup.model.errors import AxdupError

_Record = TypeVar("_Record")
_CHECKSUM = b', "crc": '


class _Versioned(msgspec.Struct):
    version: int


def dumps(record: object, **more: object) -> str:
    """`more` are fields to put first, such as the version."""
    return json.dumps({**more, **msgspec.to_builtins(record)})


def loads(text: str | bytes, kind: type[_Record]) -> _Record:
    """Raises ValueError if it is not such a record. Fields that the record lacks are ignored."""
    return convert(json.loads(text), kind)


def convert(fields: object, kind: type[_Record]) -> _Record:
    try:
        return msgspec.convert(fields, kind)
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from None


def with_checksum(text: bytes) -> bytes:
    """An object's text, with a last field that shows whether it has been damaged."""
    body = text.removesuffix(b"}")
    return b"%s%s%d}" % (body, _CHECKSUM, zlib.crc32(body))


def has_its_checksum(text: bytes) -> bool:
    return text == with_checksum(text.rpartition(_CHECKSUM)[0] + b"}")


def version_of(fields: object, newest: int, path: object) -> int:
    """Refuses what a later release wrote."""
    version = convert(fields, _Versioned).version
    if version > newest:
        raise AxdupError(f"{quote(str(path))} was written by a newer axdup. Upgrade axdup.")
    return version
