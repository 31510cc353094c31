"""What a picture holds, read once for each content."""

from axdup.catalogue.picture_store import PictureStore
from axdup.media.pictures import picture_calls
from axdup.media.read_assets import add_sidecars
from axdup.model.assets import Assets
from axdup.model.pictures import Failure


def examined_assets(store: PictureStore, path: str, digest: str) -> Assets | Failure:
    """With its sidecars as they are now. The first call for a content decodes all of it.

    So ask only about a picture that has a version. `store.assets` has what the first read showed.
    """
    found: Assets | Failure | None = store.assets(digest)
    if not (isinstance(found, Assets) and found.condition.examined):
        found = picture_calls.assets(path, digest)
        if isinstance(found, Failure):
            return found
        store.add_assets(digest, found)
    return add_sidecars(found, path)
