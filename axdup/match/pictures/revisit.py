"""Correct the few fingerprints of the first release that today's decoding would make otherwise.

It overlooked an AVIF's crop box, a HEIF's further pictures, a TIFF's 12 bits, and that what is
transparent may be shown as black. Its other fingerprints stand, and their pictures' assets are
read when they are first needed.
"""

from axdup.catalogue.picture_store import PictureStore
from axdup.media.pictures import picture_calls
from axdup.model.pictures import Failure


def revisit(store: PictureStore, path: str, digest: str) -> None:
    """For a content that has a fingerprint and no assets. One that cannot be read is left so."""
    traits = store.traits(digest)
    if traits is None or traits.format in ("JPEG", "RAW"):
        return
    assets = picture_calls.assets(path, digest, examine=False)
    if isinstance(assets, Failure):
        return
    carried = assets.container
    is_affected = (
        carried.transparency
        or carried.frames != traits.frames
        or traits.format == "AVIF"
        or (traits.format == "TIFF" and carried.bit_depth == 12)
    )
    if not is_affected:
        store.add_assets(digest, assets)
    elif (seen := picture_calls.glance(path, digest)).assets:
        store.forget(digest)
        store.add_all({digest: seen})
