"""Frames of a video as a new JPEG, so that a browser can show any codec."""

import io
from collections.abc import Sequence
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer
from av.video.frame import VideoFrame
from numpy.typing import NDArray
from PIL import Image

from axdup.media.turns import swaps_sides, turned
from axdup.media.videos.display import rotation_flag
from axdup.media.videos.frames import playing, scaled
from axdup.media.videos.open_video import opened, picture_stream
from axdup.model.pictures import Preview, UndecodableError

_POSTER_SECONDS = 1  # past a fade from black, and still near the first key frame


def preview(file: BinaryIO, side: int, times: Sequence[float]) -> Preview:
    """The frames that play at these times, in a row. Without times, one from near its start."""
    with opened(file) as container:
        stretch = picture_stream(container).sample_aspect_ratio or 1
        poster = min(_POSTER_SECONDS, (container.duration or 0) / av.time_base / 2)
        row: list[NDArray[np.uint8]] = []
        for time in times or [poster]:
            frame = _frame_at(container, time)
            if not row:  # a video may change its size as it plays
                width, height = round(frame.width * stretch), frame.height
                flag, share = rotation_flag(frame), min(1, side / max(width, height))
                size = max(1, round(width * share)), max(1, round(height * share))
            row.append(turned(scaled(frame, size, colour=True), flag, (0, 1)))
    if swaps_sides(flag):
        width, height = height, width
    buffer = io.BytesIO()
    Image.fromarray(np.hstack(row)).save(buffer, "JPEG", quality=90)
    return Preview(buffer.getvalue(), width, height, taken=None)


def _frame_at(container: InputContainer, time: float) -> VideoFrame:
    """Or the first, for a time past its end: its sound may last longer than its picture."""
    shown = next(playing(container, time), None) or next(playing(container, 0), None)
    if shown is None:
        raise UndecodableError("Its frames cannot be decoded")
    return shown.frame
