"""What tells an edit from a lesser version, as far as two fingerprints show it."""

from collections.abc import Iterator
from itertools import product

from axdup.catalogue.picture_store import PictureStore
from axdup.match.pictures.verify import is_framed_alike
from axdup.model.pictures import Fingerprint, Match, Picture
from axdup.model.rule import COLOUR, FRAMING


def edited_away(
    store: PictureStore, version: Picture, keeper: Picture, match: Match
) -> Iterator[str]:
    """What it lacks of the keeper because somebody made it so."""
    if match.kind != "same-photo":
        return
    if keeper.traits.coloured and not version.traits.coloured:
        yield COLOUR
    # A fingerprint shows only what lies within the borders.
    is_bordered = version.has_border and not (keeper.has_border or version.has_size_of(keeper))
    pairs = list(product(_grounds(store, keeper), _grounds(store, version)))
    if is_bordered or (pairs and not any(is_framed_alike(*pair) for pair in pairs)):
        yield FRAMING


def _grounds(store: PictureStore, picture: Picture) -> list[Fingerprint]:
    found = store.decoded(picture.content.digest)
    return [one for one in (found, found and found.on_black) if one]
