"""Compare a version with its keeper, at the version's full resolution."""

from axdup.media.pixels import pixel_digest
from axdup.model.rule import Finding


def compare(version: bytes, version_name: str, keeper: bytes, keeper_name: str) -> Finding:
    ours = pixel_digest(version)
    return Finding.SAME_PIXELS if ours and ours == pixel_digest(keeper) else Finding.DETAILS
