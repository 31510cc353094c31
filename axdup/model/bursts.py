"""What is measured of the frames of a burst."""

from typing import NamedTuple

from axdup.model.pictures import SKETCH_DERIVATION

OVERLAP_DERIVATION = f"overlap-1 {SKETCH_DERIVATION}"  # match/bursts/align_frames.py
DETAIL_DERIVATION = f"detail-2 {SKETCH_DERIVATION}"  # media/pictures/detail_map.py
DETAIL_CELLS = 24  # a side


class FrameOverlap(NamedTuple):
    """How one frame lies on another."""

    # An affine map by rows, from the one to the other. Both reach from -0.5 to 0.5 each way.
    warp: tuple[float, float, float, float, float, float]
    correlation: float  # of their details, where both show the scene
    agreeing: float  # the share of that part that looks the same
    change: float  # the largest local difference, against the detail there


class DetailMap(NamedTuple):
    """The energy of a picture's detail in each of its cells, as rows of 32-bit floats."""

    fine: bytes
    coarse: bytes
    grain: float  # what its very finest waves add to `fine`, if they are all noise
