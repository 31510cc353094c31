"""The calls to the child that decodes pictures."""

import os
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from axdup.media.worker import Decoder, File, this_thread
from axdup.model.assets import Assets, Tags
from axdup.model.changes import Inspection
from axdup.model.pictures import Failure, Fingerprint, Preview, Seen, Strip
from axdup.model.rule import Finding

_Result = TypeVar("_Result")


class Loaded(NamedTuple):
    digest: bytes
    status: bytes  # after the read, as fs/statuses.py packs it


def load(path: bytes, decoder: Decoder) -> Loaded | Failure:
    """The child holds the picture, so its next call for this digest needs no read."""
    return decoder.call(Loaded, "axdup.media.pictures.read_picture:load", [], path)


def glance(path: str, digest: str, thorough: bool = False, decoder: Decoder | None = None) -> Seen:
    function = "axdup.media.pictures.read_picture:glance"
    found = (decoder or this_thread.pictures).call(Seen, function, [(path, digest)], thorough)
    return Seen(found) if isinstance(found, Failure) else found


def fingerprint(path: str, digest: str) -> Fingerprint | Failure:
    return _call(Fingerprint, "axdup.media.pictures.fingerprint:fingerprint", [(path, digest)])


def pixel_digest(path: str, digest: str) -> str | Failure:
    return _call(str, "axdup.media.pictures.pixel_digest:pixel_digest", [(path, digest)])


def preview(path: str, digest: str, side: int) -> Preview | Failure:
    return _call(Preview, "axdup.media.pictures.picture_preview:preview", [(path, digest)], side)


def assets(path: str, digest: str, examine: bool = True) -> Assets | Failure:
    """Those of the content alone."""
    return _call(Assets, "axdup.media.parts.picture_assets:assets_of", [(path, digest)], examine)


def sidecar(path: str) -> Tags | Failure:
    return _call(Tags, "axdup.media.pictures.read_picture:sidecar", [], os.fsencode(path))


def header_tags(data: bytes, name: str) -> Tags | Failure:
    """From the start of a picture that need not be on disk."""
    found = _call(Assets, "axdup.media.parts.picture_assets:assets_of", [], data, name, False)
    return found if isinstance(found, Failure) else found.tags


def compare(version: File, keeper: File) -> Finding | Failure:
    return _call(Finding, "axdup.media.pictures.compare_pixels:compare", [version, keeper])


def strip(path: str, digest: str) -> Strip | Failure:
    return _call(Strip, "axdup.media.pictures.strip:strip", [(path, digest)])


def inspect(path: str, digest: str) -> Inspection | Failure:
    function = "axdup.media.pictures.picture_soundness:inspect_picture"
    return _call(Inspection, function, [(path, digest)])


def _call(
    returns: type[_Result], function: str, files: Sequence[File], *arguments: object
) -> _Result | Failure:
    return this_thread.pictures.call(returns, function, files, *arguments)
