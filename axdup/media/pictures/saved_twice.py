"""Make again the JPEG that lay between a keeper and a version which was sent twice.

That file's rounding errors look like noise of the version's own. But they follow from the keeper,
and so can be recognised, given the file's size, filter and quality. This only proposes the file.
The version must then pass as made from it.
"""

import io
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from axdup.media.pictures.decode import open_image
from axdup.media.pictures.descriptors import Floats
from axdup.media.pictures.jpeg_blocks import (
    Blocks,
    Channel,
    Numbers,
    Plane,
    jpeg_steps,
    plane_of,
    rounded,
    waves,
)
from axdup.media.pictures.scaling import FILTERS, Filter, Size

_QUALITIES = range(40, 96)
_WIDEST = 2560  # of its longer side; messengers seldom send more
_MOST_SHRINKING = 3  # after more than that, its errors have all but gone
_PLACES = 32  # blocks across and down, in which its size is looked for
_SHORTLIST = 16  # sizes, of which only one is tried for a large keeper, where it stands out
_PIXELS_TRIED = 4_000_000
_BY_CHANCE = -5  # the misfit that a wrong size can reach
_BLOCKS = 600  # in which its filter and quality are looked for
# Those of a block that tell most. Its mean does not, since it shifts with the rounding of colours.
_WAVES = np.flatnonzero(np.add.outer(np.arange(8), np.arange(8)) <= 4)[1:]


class _Trial(NamedTuple):
    misfit: float
    size: Size
    scale: Filter
    quality: int


def earlier_generations(
    luma: Channel, reference: Image.Image, keeper: Image.Image, filters: Sequence[Filter]
) -> Iterator[Image.Image]:
    """Of the version's own size, and then of a larger one.

    `reference` is the keeper at the version's size, and `filters` are the likeliest ways there.
    """
    version = np.asarray(luma.plane, np.float32)
    yield _remade(keeper, _best(_of_its_size(keeper, version, luma.steps, one) for one in filters))
    if keeper.size == reference.size:
        return
    grey = keeper.convert("L")
    residue = _calm_residue(version, np.asarray(plane_of(reference, 0), np.float32))
    if sizes := _likely_sizes(np.asarray(grey), residue):
        best = _best(_of_size(grey, residue, size, FILTERS[0]) for size in sizes)
        if best.misfit < _BY_CHANCE:
            best = _best(_of_size(grey, residue, best.size, one) for one in FILTERS)
            for change in 0, 1, -1:  # the next qualities have nearly the same steps
                yield _remade(keeper, best._replace(quality=best.quality + change))


def _best(trials: Iterable[_Trial]) -> _Trial:
    return min(trials, key=lambda trial: trial.misfit)


def _remade(keeper: Image.Image, trial: _Trial) -> Image.Image:
    return open_image(_saved(trial.scale(keeper, trial.size), trial.quality)).convert("RGB")


def _before_and_after(image: Image.Image, numbers: Numbers) -> tuple[Floats, Floats]:
    """The waves of these blocks, and what each quality rounds them to."""
    before = waves(Blocks(np.asarray(image.convert("L")))[numbers])[:, _WAVES]
    return before, rounded(before, _tables()[:, None, _WAVES])


def _of_its_size(keeper: Image.Image, version: Floats, steps: Floats, scale: Filter) -> _Trial:
    """The version's waves lie within half a step of the right one's."""
    blocks, size = Blocks(version), (version.shape[1], version.shape[0])
    numbers = blocks.sample(_BLOCKS)
    ours = rounded(waves(blocks[numbers]), steps)[:, _WAVES]
    _, after = _before_and_after(scale(keeper, size), numbers)
    misfits = (np.abs(after - ours) > steps[_WAVES] / 2 + 0.5).sum(axis=(1, 2))
    return _Trial(misfits.min(), size, scale, _QUALITIES[misfits.argmin()])


def _of_size(keeper: Image.Image, residue: Floats, size: Size, scale: Filter) -> _Trial:
    """The residue resembles the right one's errors."""
    blocks = Blocks(cv2.resize(residue, size, interpolation=cv2.INTER_CUBIC))
    numbers = blocks.sample(_BLOCKS)
    before, after = _before_and_after(scale(keeper, size), numbers)
    # A wave that is dropped is dropped at many qualities, and by the version's encoder too.
    errors = np.where(after == 0, 0, after - before).reshape(len(_QUALITIES), -1)
    seen = waves(blocks[numbers])[:, _WAVES].ravel()
    misfits = -(errors @ seen) / (np.linalg.norm(errors, axis=1) + 1)
    return _Trial(misfits.min(), size, scale, _QUALITIES[misfits.argmin()])


def _calm_residue(version: Floats, reference: Floats) -> Floats:
    """Their difference, toned down where it is large, as it is at edges."""
    residue = version - reference
    residue -= residue.mean()
    return np.asarray(residue / np.sqrt(1 + cv2.blur(residue**2, (8, 8)) / 4), np.float32)


def _saved(image: Image.Image, quality: int) -> bytes:
    image.save(file := io.BytesIO(), "JPEG", quality=quality)
    return file.getvalue()


@cache
def _tables() -> Floats:
    """The usual steps for each quality."""
    files = (_saved(Image.new("L", (8, 8)), quality) for quality in _QUALITIES)
    return np.stack([jpeg_steps(open_image(data))[0][0] for data in files])


def _likely_sizes(keeper: Plane, residue: Floats) -> list[Size]:
    """At the right size, the residue's mean in each block is what rounding the keeper's gives."""
    full, least = np.array(keeper.shape[::-1]), np.array(residue.shape[::-1])
    most = min(full.max(), _WIDEST, _MOST_SHRINKING * least.max())
    exact = np.arange(least.max(), most + 1)[:, None] * full / full.max()
    sizes = np.vstack([full, np.floor(exact + 1e-6), np.ceil(exact - 1e-6)]).astype(int)
    sizes = np.unique(sizes[(sizes > least + 1).all(axis=1)], axis=0)
    if not len(sizes):
        return []
    sums = [cv2.integral(plane, sdepth=cv2.CV_64F) for plane in (keeper, residue)]
    steps = np.unique(_tables()[:, 0]) / 8
    scores = []
    for part in np.array_split(sizes, -(-len(sizes) // 64)):
        levels, shifts = (_block_means(one, part) for one in sums)
        teeth = np.sin((128 - levels[:, None]) * (2 * np.pi / steps[:, None]).astype(np.float32))
        spread = np.linalg.norm(shifts, axis=1) / np.sqrt(2) + 1e-6
        scores.extend(np.einsum("asb,ab->as", teeth, shifts).max(axis=1) / spread)
    best = np.argsort(scores)[::-1][: min(_SHORTLIST, 1 + _PIXELS_TRIED // keeper.size)]
    return [(int(sizes[n, 0]), int(sizes[n, 1])) for n in best if scores[n] > scores[best[0]] / 2]


def _block_means(sums: Plane, sizes: NDArray[np.intp]) -> Floats:
    """For each size, those of some blocks that the picture would have. `sums` is its integral."""
    edges, area = [], 1.0
    for sides, full in zip(sizes.T[:, :, None], np.array(sums.shape[::-1]) - 1, strict=True):
        count = min(_PLACES, sides.min() // 8)
        blocks = np.arange(count) * (sides // 8) // count
        places = np.stack([blocks, blocks + 1], axis=2).reshape(len(sizes), -1) * 8 * full / sides
        whole = np.minimum(places.astype(int), full - 1)
        edges.append(((whole, 1 - (places - whole)), (whole + 1, places - whole)))
        area = area * 8 * full / sides
    corners = np.sum(
        [
            sums[y[:, :, None], x[:, None]] * (down[:, :, None] * across[:, None])
            for x, across in edges[0]
            for y, down in edges[1]
        ],
        axis=0,
    )
    rows = corners[:, 1::2] - corners[:, ::2]
    totals = rows[:, :, 1::2] - rows[:, :, ::2]
    return np.asarray(totals.reshape(len(sizes), -1) / area, np.float32)
