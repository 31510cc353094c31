"""The calls to the child that decodes pictures."""

import os
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from axdup.fs.statuses import failure
from axdup.media.worker import Decoder, File, this_thread
from axdup.model.assets import Assets, Tags
from axdup.model.bursts import DetailMap
from axdup.model.changes import Inspection
from axdup.model.local_features import Features
from axdup.model.pictures import Failure, Fingerprint, Preview, Seen, Strip
from axdup.model.rule import Finding

_Result = TypeVar("_Result")


class Loaded(NamedTuple):
    digest: bytes
    status: bytes  # after the read, as fs/statuses.py packs it


NOT_LOADED = Loaded(digest=bytes(32), status=failure(None))


def load_all(paths: Sequence[bytes], decoder: Decoder) -> list[Loaded]:
    """The child holds the pictures, so its next call for their digests needs no read."""
    found = decoder.call(list, "axdup.media.pictures.read_picture:load_all", [], paths)
    return [NOT_LOADED] * len(paths) if isinstance(found, Failure) else found


def glance_at_all(files: Sequence[File], decoder: Decoder) -> dict[str, Seen]:
    """By digest, those that could be decoded. If one crashes the child, there are none."""
    found = decoder.call(dict, "axdup.media.pictures.read_picture:glance_at_all", [], files)
    return {} if isinstance(found, Failure) else found


def glance(path: str, digest: str, thorough: bool = False) -> Seen:
    found = _call(Seen, "axdup.media.pictures.read_picture:glance", [(path, digest)], thorough)
    return Seen(found) if isinstance(found, Failure) else found


def fingerprint(path: str, digest: str) -> Fingerprint | Failure:
    return _call(Fingerprint, "axdup.media.pictures.fingerprint:fingerprint", [(path, digest)])


def features(path: str, digest: str) -> Features | Failure:
    return _call(Features, "axdup.media.pictures.find_features:find_features", [(path, digest)])


def pixel_digest(path: str, digest: str) -> str | Failure:
    return _call(str, "axdup.media.pictures.pixel_digest:pixel_digest", [(path, digest)])


def preview(path: str, digest: str, side: int) -> Preview | Failure:
    return _call(Preview, "axdup.media.pictures.picture_preview:preview", [(path, digest)], side)


def assets(path: str, digest: str, examine: bool = True) -> Assets | Failure:
    """Those of the content alone."""
    return _call(Assets, "axdup.media.parts.picture_assets:assets_of", [(path, digest)], examine)


def sidecar(path: str) -> Tags | Failure:
    return _call(Tags, "axdup.media.pictures.read_picture:sidecar", [], os.fsencode(path))


def compare(version: File, keeper: File) -> Finding | Failure:
    return _call(Finding, "axdup.media.pictures.compare_pixels:compare", [version, keeper])


def strip(path: str, digest: str, turn: int) -> Strip | Failure:
    return _call(Strip, "axdup.media.pictures.strip:strip", [(path, digest)], turn)


def detail_map(path: str, digest: str) -> DetailMap | Failure:
    return _call(DetailMap, "axdup.media.pictures.detail_map:detail_map", [(path, digest)])


def inspect(path: str, digest: str) -> Inspection | Failure:
    function = "axdup.media.pictures.picture_soundness:inspect_picture"
    return _call(Inspection, function, [(path, digest)])


def _call(
    returns: type[_Result], function: str, files: Sequence[File], *arguments: object
) -> _Result | Failure:
    return this_thread.pictures.call(returns, function, files, *arguments)
