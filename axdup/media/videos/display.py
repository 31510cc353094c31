"""What a video tells a player about how to show its pixels."""

import numpy as np
from av.video.frame import VideoFrame
from av.video.stream import VideoStream
from blake3 import blake3
from numpy.typing import NDArray

from axdup.media.turns import TURNS, turned
from axdup.model.videos import Display

# The numbers are those of ITU-T H.273. Several of them mean the same.
_FULL_RANGE = 2
_UNSTATED = (0, 2)
_MATRICES = {1: "BT.709", 5: "BT.601", 6: "BT.601"}
_PRIMARIES = {1: "BT.709", 5: "BT.601 PAL", 6: "BT.601 NTSC", 7: "BT.601 NTSC"}
_TRANSFERS = dict.fromkeys((1, 6, 14, 15), "BT.709") | {5: "gamma 2.8", 13: "sRGB"}
_FIRST_FIELDS = {2: "top", 3: "bottom", 4: "top", 5: "bottom"}  # by FFmpeg's field orders
_HINTS = (
    "AFD",
    "AMBIENT_VIEWING_ENVIRONMENT",
    "CONTENT_LIGHT_LEVEL",
    "ICC_PROFILE",
    "MASTERING_DISPLAY_METADATA",
)


class DisplayNotes:
    """The container and the frames each have their say, and players differ in which they follow."""

    def __init__(self, stream: VideoStream) -> None:
        """Before a frame is decoded, which overwrites what the container says."""
        said = stream.codec_context
        self._ranges, self._matrices = {said.color_range}, {said.colorspace}
        self._primaries, self._transfers = {said.color_primaries}, {said.color_trc}
        self._first_field = _FIRST_FIELDS.get(said.field_order, "")
        self._is_interlaced = bool(self._first_field)
        # WebM keeps transparency beside the packets, where the usual decoder does not look.
        tags = {name.lower(): value for name, value in stream.metadata.items()}
        self._is_transparent = tags.get("alpha_mode") == "1"
        self._hints: set[str] = set()

    def add(self, frame: VideoFrame) -> None:
        self._ranges.add(frame.color_range)
        self._matrices.add(frame.colorspace)
        self._primaries.add(frame.color_primaries)
        self._transfers.add(frame.color_trc)
        self._is_interlaced |= bool(frame.interlaced_frame)
        self._is_transparent = self._is_transparent or is_transparent(frame)
        for name in _HINTS:
            if (hint := frame.side_data.get(name)) is not None:
                self._hints.add(f"{name} {blake3(bytes(hint)).hexdigest(8)}")
        matrix = _display_matrix(frame)
        if not set(np.abs(matrix).round(2)) <= {0, 1}:
            self._hints.add(f"slanted or stretched {matrix.round(2).tolist()}")

    def display(self) -> Display:
        ranges = {"full" if stated == _FULL_RANGE else "limited" for stated in self._ranges - {0}}
        return Display(
            range=tuple(sorted(ranges or {"limited"})),
            matrix=_named(self._matrices, _MATRICES),
            primaries=_named(self._primaries, _PRIMARIES),
            transfer=_named(self._transfers, _TRANSFERS),
            hints=tuple(sorted(self._hints)),
            interlaced=self._is_interlaced,
            first_field=self._first_field,
            transparent=self._is_transparent,
        )


def _named(numbers: set[int], names: dict[int, str]) -> tuple[str, ...]:
    return tuple(sorted({names.get(n, str(n)) for n in numbers if n not in _UNSTATED}))


def is_transparent(frame: VideoFrame) -> bool:
    """Anywhere. An alpha channel that is opaque throughout does not count."""
    if not (frame.format.has_palette or any(part.is_alpha for part in frame.format.components)):
        return False
    return bool(frame.to_ndarray(format="rgba")[..., 3].min() < 254)  # 10 bits are rounded


def _display_matrix(frame: VideoFrame) -> NDArray[np.float64]:
    """The a, b, c and d with which it maps (x, y) to (ax + cy, bx + dy). The largest is 1."""
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return np.array([1.0, 0, 0, 1])
    numbers = np.frombuffer(bytes(matrix), np.int32)[[0, 1, 3, 4]].astype(float)
    return np.asarray(numbers / max(np.abs(numbers).max(), 1))


def rotation_flag(frame: VideoFrame) -> int:
    """The turn that is nearest to its display matrix."""
    a, b, c, d = _display_matrix(frame)
    y, x = np.mgrid[-1:2, -1:2]
    # Turning the coordinates tells where each place of the result came from.
    fits = [
        ((a * x + b * y) * turned(x, turn) + (c * x + d * y) * turned(y, turn)).sum()
        for turn in TURNS
    ]
    return int(np.argmax(fits))
