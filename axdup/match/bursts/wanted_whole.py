"""Sets of shots that were taken to be joined into one picture, so that none is to spare."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from axdup.match.bursts.frames import Frame, FrameExaminer
from axdup.match.bursts.sharpness import Sharpness

BRACKET, FOCUS_STACK, PANORAMA = "bracketed exposures", "a focus stack", "parts of a panorama"

_LEAST_BIAS = 0.6  # stops, from the darkest to the brightest
_BRIGHTER = 1.12  # times the last one's mean shade. That is a little under half a stop
_LEAST_STEP, _LEAST_SWEEP = 0.12, 0.4  # of a side, from one part to the next and to the last
_MOST_PARTS = 16
_STILL = 0.05  # of a side; a lens zooms a little as it focuses


def is_panorama(frames: Sequence[Frame]) -> bool:
    """The camera turns by a good part of the picture each time, and never back to where it was."""
    if not 1 < len(frames) <= _MOST_PARTS:
        return False
    places = np.array([frame.warp[:2, 2] for frame in frames])
    distances = np.linalg.norm(places[:, None] - places, axis=2)
    nearest = distances[np.triu_indices(len(frames), 1)].min()
    return bool(nearest > _LEAST_STEP and distances.max() > _LEAST_SWEEP)


def is_bracket(frames: Sequence[Frame], examiner: FrameExaminer) -> bool:
    if any(frame.capture.is_bracketed for frame in frames):
        return True
    biases = {frame.capture.bias for frame in frames if frame.capture.bias is not None}
    if len(biases) >= min(3, len(frames)) and max(biases) - min(biases) > _LEAST_BIAS:
        return True
    shades = sorted(float(examiner.grey(frame.digest).mean()) for frame in frames)
    return len(frames) > 2 and all(b > _BRIGHTER * a or b > a + 15 for a, b in pairwise(shades))


def is_focus_stack(frames: Sequence[Frame], sharpness: Sharpness) -> bool:
    """The focus steps one way by the tags, or no frame is sharp all over. The camera is still."""
    distances = [frame.capture.distance for frame in frames if frame.capture.distance]
    steps = np.diff(distances)
    is_still = all(np.abs(frame.warp - np.eye(3)).max() < _STILL for frame in frames)
    is_one_way = len(distances) == len(frames) and abs(np.sign(steps).sum()) == len(steps)
    return len(frames) > 2 and is_still and (is_one_way or sharpness.is_shared_out)
