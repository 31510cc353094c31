"""Seeded clips, and variants of them.

Footage is an array of RGB frames, RATE a second. So a slice of it is a part,
`footage[:, :, ::-1]` is mirrored, and `np.rot90(footage, axes=(1, 2))` is rotated. `encoded`
makes a file of it.
"""

import io
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PIL import Image

from tests.support.pictures import picture

RATE = 20
_THINGS = 3

Tags = Mapping[str, str]


def _wander(rng: np.random.Generator, times: np.ndarray) -> np.ndarray:
    """A smooth path between 0 and 1 that does not repeat itself."""
    speeds, phases = rng.uniform(0.5, 3, (3, 1)), rng.uniform(0, 2 * np.pi, (3, 1))
    return np.asarray(0.5 + np.sin(speeds * times + phases).mean(axis=0) / 2)


def scene(
    seed: int,
    seconds: float = 3,
    size: tuple[int, int] = (160, 120),
    *,
    background: int | None = None,
) -> np.ndarray:
    """Things that move before a fixed camera. Takes with one `background` show the same things."""
    width, height = size
    place = seed if background is None else background
    rng, times = np.random.default_rng(seed), np.arange(round(seconds * RATE)) / RATE
    footage = np.repeat(np.asarray(picture(place, width, height))[None], len(times), axis=0)
    side = min(size) // 4
    for number in range(_THINGS):
        texture = np.asarray(picture(1_000_000 + _THINGS * place + number, side, side)) // 2
        thing = texture + np.uint8(127 * (number % 2))
        lefts = (_wander(rng, times) * (width - side)).astype(int)
        tops = (_wander(rng, times) * (height - side)).astype(int)
        for frame, left, top in zip(footage, lefts, tops, strict=True):
            frame[top : top + side, left : left + side] = thing
    return footage


def scaled(footage: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return np.stack([np.asarray(Image.fromarray(frame).resize(size)) for frame in footage])


def with_bars(footage: np.ndarray, *, sides: int = 0, top: int = 0) -> np.ndarray:
    return np.pad(footage, ((0, 0), (top, top), (sides, sides), (0, 0)))


def _written(container: str, write: Callable[[av.container.OutputContainer], None]) -> bytes:
    # With the index first, as for streaming, so that the first half of an mp4 still opens.
    options = {"movflags": "faststart+use_metadata_tags"} if container in ("mp4", "mov") else {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"clip.{container}")
        with av.open(str(path), "w", container_options=options) as output:
            write(output)
        return path.read_bytes()


def _tune(seed: int, seconds: float, sample_rate: int) -> av.AudioFrame:
    """Four notes a second. Seed 0 is silence."""
    count = round(seconds * sample_rate)
    notes = np.random.default_rng(seed).uniform(200, 900, int(seconds * 4) + 1)
    pitch = np.repeat(notes, sample_rate // 4)[:count]
    wave = np.sin(2 * np.pi * np.cumsum(pitch) / sample_rate) * (0.3 if seed else 0)
    frame = av.AudioFrame.from_ndarray(wave.astype(np.float32)[None], "fltp", "mono")
    frame.sample_rate, frame.pts = sample_rate, 0
    return frame


def encoded(
    footage: np.ndarray,
    container: str = "mp4",
    *,
    codec: str = "libx264",
    crf: int = 20,
    rate: int = RATE,
    key_seconds: float = 1,
    sound: int | None = None,
    sample_rate: int = 16_000,
    tags: Tags | None = None,
) -> bytes:
    """At another `rate` it plays as long. `sound` is the seed of a tune.

    Useful tags are `creation_time` ("2020-01-02T03:04:05Z") and `location` ("+48.8000+002.3000/").
    """
    seconds = len(footage) / RATE

    def write(output: av.container.OutputContainer) -> None:
        output.metadata.update(tags or {})
        options = {"preset": "veryfast", "crf": str(crf)} if codec == "libx264" else {}
        video = output.add_stream(codec, rate, options)
        assert isinstance(video, av.VideoStream)
        video.height, video.width = footage.shape[1:3]
        video.pix_fmt, video.thread_count = "yuv420p", 1
        video.gop_size = round(key_seconds * rate)
        audio = None if sound is None else output.add_stream("aac", sample_rate, layout="mono")
        for number in range(round(seconds * rate)):
            pixels = np.ascontiguousarray(footage[number * RATE // rate])
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts = number
            output.mux(video.encode(frame))
        output.mux(video.encode())
        if audio is not None and sound is not None:
            output.mux([*audio.encode(_tune(sound, seconds, sample_rate)), *audio.encode()])

    return _written(container, write)


def clip(seed: int, seconds: float = 3, *, sound: bool = False, tags: Tags | None = None) -> bytes:
    """An mp4."""
    return encoded(scene(seed, seconds), sound=seed + 1 if sound else None, tags=tags)


@contextmanager
def opened(data: bytes) -> Iterator[av.container.InputContainer]:
    with av.open(io.BytesIO(data), "r") as source:
        yield source


def remuxed(
    data: bytes,
    container: str = "mp4",
    *,
    tags: Tags | None = None,
    sound: bool = True,
    rotation: int = 0,
    slower: int = 1,
    start: float = 0,
) -> bytes:
    """The same packets, with only these tags.

    `rotation` sets the flag, in degrees anticlockwise. In an mp4 or mov, `start` hides the first
    seconds with an edit list.
    """

    def write(output: av.container.OutputContainer) -> None:
        output.metadata.update(tags or {})
        with opened(data) as source:
            streams = [stream for stream in source.streams if sound or stream.type == "video"]
            copies = {stream.index: output.add_stream_from_template(stream) for stream in streams}
            if rotation:
                output.streams.video[0].set_display_rotation(rotation)
            for packet in source.demux(streams):
                if packet.pts is None or packet.time_base is None:
                    continue
                hidden = round(Fraction(start) / packet.time_base)
                packet.pts = packet.pts * slower - hidden
                if packet.dts is not None:
                    packet.dts = packet.dts * slower - hidden
                packet.duration = (packet.duration or 0) * slower
                packet.stream = copies[packet.stream.index]
                output.mux(packet)

    return _written(container, write)


def box(kind: str, contents: bytes = b"") -> bytes:
    return (8 + len(contents)).to_bytes(4) + kind.encode() + contents


def with_box(data: bytes, path: str, added: bytes) -> bytes:
    """An mp4 with one more box in the last of the boxes that `path` names, as in "moov udta"."""
    grown, start = bytearray(data), 0
    for kind in path.encode().split():
        start = grown.index(kind, start + 8) - 4
        size = int.from_bytes(grown[start : start + 4])
        grown[start : start + 4] = (size + len(added)).to_bytes(4)
    # The packets come after the index, which says where each run of them lies.
    for table in re.finditer(b"stco", data[: data.index(b"mdat")]):
        first = table.end() + 8
        for place in range(first, first + 4 * int.from_bytes(data[first - 4 : first]), 4):
            moved = int.from_bytes(data[place : place + 4]) + len(added)
            grown[place : place + 4] = moved.to_bytes(4)
    grown[start + size : start + size] = added
    return bytes(grown)


def scribbled(data: bytes) -> bytes:
    """Its packets and its key frames are all there, so only playing it shows the damage."""
    start = len(data) * 8 // 10
    return data[:start] + bytes(range(256)) + data[start + 256 :]
