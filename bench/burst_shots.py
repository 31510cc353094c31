"""Bursts cut from videos, with shake, blur and noise added, and shots that only seem to be bursts.

No camera shot these as bursts: their tags are written here.
"""

import itertools
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np
from PIL import ExifTags, Image
from PIL.TiffImagePlugin import IFDRational

from bench.material import Pixels, read_photo, scaled, twelve_megapixels, with_noise
from tests.support.cameras import jpeg, thumbnail_of

CUT_CASES = ("plain", "whole seconds", "two cameras", "turned away", "minutes", "marked")
STILL = "a still photo, shaken"
_PER_CLIP = 5
_LEAST_CONTRAST = 15  # levels. Nobody shoots a burst of a bare door or of an empty road.
_FIRST_DAY = datetime(2021, 3, 1, 10, 20, 7)
_BURST_XMP = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
    '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description rdf:about="" xmlns:GCamera="http://ns.google.com/photos/1.0/camera/"'
    ' GCamera:BurstID="{}"/></rdf:RDF></x:xmpmeta>'
)


class _Camera(NamedTuple):
    make: str
    model: str
    serial: str


_CAMERAS = (
    _Camera("Canon", "Canon EOS 80D", "1001"),
    _Camera("Canon", "Canon EOS 80D", "2002"),
    _Camera("NIKON CORPORATION", "NIKON D750", "3003"),
    _Camera("Google", "Pixel 4", ""),
    _Camera("SONY", "ILCE-6000", ""),
)


@dataclass
class Series:
    """Files in the order in which they were shot."""

    case: str
    files: list[str]
    sharp: str | None = None  # only a burst has one
    wanted_whole: bool = False
    most_together: int = 1  # if it is neither, how many of them may fairly be called a burst


def _exif(
    image: Image.Image,
    camera: _Camera,
    time: datetime,
    *,
    fractions: bool = True,
    stops: int | None = None,
) -> bytes:
    """With a thumbnail. `stops` is the place in a bracket."""
    tag, exif = ExifTags.Base, Image.Exif()
    exif.endian = "<"
    stamp = f"{time:%Y:%m:%d %H:%M:%S}"
    exif.update({tag.Make: camera.make, tag.Model: camera.model, tag.DateTime: stamp})
    shot = {
        tag.DateTimeOriginal: stamp,
        tag.ExposureTime: IFDRational(2 ** (4 + (stops or 0)), 2000),
        tag.ExposureBiasValue: IFDRational(stops or 0),
        tag.ExposureMode: 0 if stops is None else 2,
        tag.FNumber: IFDRational(4),
        tag.ISOSpeedRatings: 400,
        tag.ExifImageWidth: image.width,
        tag.ExifImageHeight: image.height,
    }
    if fractions:
        shot[tag.SubsecTimeOriginal] = f"{time.microsecond // 10_000:02}"
    if camera.serial:
        shot[tag.BodySerialNumber] = camera.serial
    exif[ExifTags.IFD.Exif] = shot
    # Pillow writes no thumbnail, so its directory is linked in after the first one.
    tiff = bytearray(exif.tobytes().removeprefix(b"Exif\0\0"))
    thumbnail = thumbnail_of(image.reduce(max(1, image.width // 500)))
    struct.pack_into("<I", tiff, 10 + 12 * tiff[8], len(tiff))
    tiff += struct.pack("<HHHIIHHIII", 2, 513, 4, 1, len(tiff) + 30, 514, 4, 1, len(thumbnail), 0)
    return b"Exif\0\0" + tiff + thumbnail


def _framed(frames: Sequence[Pixels], shake: float, rng: np.random.Generator) -> list[Pixels]:
    """One framing of the scene, about which the hands shake by this share of its size."""
    height, width = frames[0].shape[:2]
    zoom, size = rng.uniform(1.12, 1.3), np.array([width, height])
    aim = rng.uniform(-1, 1, 2) * (zoom - 1.1) / 2
    framed = []
    for frame in frames:
        matrix = cv2.getRotationMatrix2D(tuple(size / 2), rng.normal(0, 50 * shake), zoom)
        matrix[:, 2] += (aim + rng.normal(0, shake, 2)) * size
        framed.append(
            cv2.warpAffine(
                frame, matrix, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT
            )
        )
    return framed


def _detail(frame: Pixels) -> float:
    grey = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY).astype(np.float32)
    return float(np.square(cv2.Laplacian(cv2.GaussianBlur(grey, (0, 0), 1), -1)).mean())


def _blurred(frame: Pixels, sharp_detail: float, rng: np.random.Generator) -> Pixels:
    """Smeared or out of focus. A video has blur of its own, so it goes on until it shows."""
    smeared, angle = rng.random() < 0.5, rng.uniform(0, np.pi)
    for radius in rng.uniform(0.8, 2) * 1.4 ** np.arange(5):
        if smeared:
            kernel = np.zeros((41, 41), np.float32)
            along = np.linspace(-2 * radius, 2 * radius, 100)[:, None]
            rows, columns = (20.5 + along * (np.sin(angle), np.cos(angle))).clip(0, 40).T
            np.add.at(kernel, (rows.astype(int), columns.astype(int)), 0.01)
            reach = min(20, int(2 * radius) + 1)
            middle = slice(20 - reach, 21 + reach)
            blurred = cv2.filter2D(frame, -1, kernel[middle, middle])
        else:
            blurred = cv2.GaussianBlur(frame, (0, 0), radius)
        if _detail(blurred) < 0.7 * sharp_detail:
            break
    return blurred


def _mixed(first: Pixels, second: Pixels, share_of_first: Pixels) -> Pixels:
    weights = share_of_first[..., None].astype(np.float32)
    return np.asarray(first * weights + second * (1 - weights))


def _as_burst(frames: Sequence[Pixels], rng: np.random.Generator) -> tuple[list[Image.Image], int]:
    """The shots, and which is sharp. A blurred one is noisier, and one may have sharp edges."""
    shots = _framed(frames, rng.uniform(0.003, 0.015), rng)
    details = np.array([_detail(shot) for shot in shots])
    sharp = int(rng.choice(np.flatnonzero(details >= 0.85 * details.max())))
    noisy, missed, *_ = others = rng.permutation([n for n in range(len(shots)) if n != sharp])
    for number in others:
        blurred = _blurred(shots[number], details[sharp], rng)
        if number == missed and details[number] <= details[sharp]:
            down, across = (np.linspace(-1, 1, side) for side in blurred.shape[:2])
            middle = (4 - 4 * np.hypot(down[:, None], across)).clip(0, 1)
            blurred = _mixed(blurred, shots[number], middle)
        shots[number] = blurred
    levels = rng.uniform(1.5, 4)
    return [
        with_noise(shot * np.float32(rng.uniform(0.97, 1.03)), levels * (1 + (n == noisy)), rng)
        for n, shot in enumerate(shots)
    ], sharp


def _stretches(clip: Path, rng: np.random.Generator) -> list[list[Pixels]]:
    """Runs of 3 to 8 frames, at about 10 a second. No two share a frame."""
    with av.open(str(clip)) as container:
        step = max(1, round(float(container.streams.video[0].average_rate or 30) / 10))
        decoded = itertools.islice(container.decode(video=0), 0, None, step)
        frames = [frame.to_ndarray(format="rgb24") for frame in decoded]
    runs, start = [], 0
    while len(run := frames[start : start + rng.integers(3, 9)]) >= 3:
        if all(frame[::8, ::8, 1].std() >= _LEAST_CONTRAST for frame in run):
            runs.append(run)
        start += len(run)
    return [runs[n] for n in sorted(rng.permutation(len(runs))[:_PER_CLIP])]


def _exposed(pixels: Pixels, stops: float | Pixels) -> Pixels:
    return np.asarray(pixels * np.asarray(2 ** (stops / 2.2), np.float32))


class _Shoot:
    """Writes one occasion after another, each on a day of its own."""

    def __init__(self, root: Path, photos: Sequence[Path]) -> None:
        self.series: list[Series] = []
        self._root, self._rng = root, np.random.default_rng(31)
        self._photos = map(read_photo, itertools.cycle(photos))
        self._numbers, self._start = itertools.count(1), _FIRST_DAY
        self._camera = _CAMERAS[0]

    def _save(
        self,
        series: Series,
        shots: Sequence[Image.Image],
        seconds: Sequence[float],
        camera: _Camera,
        *,
        fractions: bool = True,
        stops: Sequence[int] = (),
        xmp: str = "",
    ) -> Series:
        folder = f"{len(self.series):03} {series.case}"
        (self._root / folder).mkdir()
        for number, (shot, second) in enumerate(zip(shots, seconds, strict=True)):
            time, stop = self._start + timedelta(seconds=second), stops[number] if stops else None
            exif = _exif(shot, camera, time, fractions=fractions, stops=stop)
            series.files.append(f"{folder}/IMG_{next(self._numbers):04}.jpg")
            shot.save(self._root / series.files[-1], quality=90, exif=exif, xmp=xmp.encode())
        self.series.append(series)
        return series

    def _next_day(self) -> None:
        self._start += timedelta(days=1, minutes=int(self._rng.integers(-30, 30)))
        self._camera = _CAMERAS[self._rng.integers(len(_CAMERAS))]

    def _grainy(self, frames: Sequence[Pixels]) -> list[Image.Image]:
        return [with_noise(frame, 2, self._rng) for frame in frames]

    def _strangers(self, case: str, seconds: Sequence[float], *, fractions: bool) -> None:
        shots = self._grainy([next(self._photos) for _ in seconds])
        self._save(Series(case, []), shots, seconds, self._camera, fractions=fractions)

    def burst(self, case: str, frames: Sequence[Pixels]) -> None:
        """In the case of two cameras, it is shot during the burst before."""
        if case == "two cameras":
            self._camera = _CAMERAS[_CAMERAS.index(self._camera) - 1]
        else:
            self._next_day()
        shots, sharp = _as_burst(frames, self._rng)
        # From a motor drive to a finger that presses again and again.
        pause = self._rng.choice([0.1, 0.1, 0.2, 0.33, 1])
        seconds = list(np.cumsum(pause * self._rng.uniform(0.9, 1.1, len(shots))))
        fractions = case not in ("whole seconds", "minutes")
        if case == "minutes":
            seconds = [-self._start.second] * len(shots)
            self._strangers("other scenes in a burst's minute", seconds[:2], fractions=False)
        if case == "turned away":
            self._strangers("another scene just before a burst", [-1], fractions=True)
        xmp = _BURST_XMP.format(self._rng.bytes(16).hex()) if case == "marked" else ""
        series = Series(case, [])
        self._save(series, shots, seconds, self._camera, fractions=fractions, xmp=xmp)
        series.sharp = series.files[sharp]
        if case == "turned away":
            self._strangers("another scene just after a burst", [seconds[-1] + 1], fractions=True)

    def cut_from(self, clips: Sequence[Path]) -> None:
        cases = itertools.cycle(CUT_CASES)
        for clip in clips:
            for frames in _stretches(clip, self._rng):
                self.burst(next(cases), frames)

    def still(self) -> None:
        self.burst(STILL, [next(self._photos)] * int(self._rng.integers(3, 9)))

    def stopped_clock(self) -> None:
        self._next_day()
        self._strangers("a stopped clock", [0] * 12, fractions=False)

    def walk(self) -> None:
        """Each shot shares three quarters with the one before, and nothing with the fourth."""
        self._next_day()
        street = np.hstack([cv2.resize(next(self._photos), (480, 320)) for _ in range(9)])
        frames = _framed([street[:, x : x + 480] for x in range(0, 3600, 120)], 0.01, self._rng)
        seconds = list(np.cumsum(self._rng.uniform(1, 2.5, len(frames))))
        series = Series("a walk", [], most_together=4)
        self._save(series, self._grainy(frames), seconds, self._camera)

    def time_lapse(self, pause: int) -> None:
        """From a tripod, while the light fades and a shadow passes."""
        self._next_day()
        photo, steps = next(self._photos), np.linspace(0, 1, 60)
        across = np.linspace(0, 1, photo.shape[1], dtype=np.float32)[:, None]
        frames = [_exposed(photo, -t - 0.5 * np.exp(-25 * (across - t) ** 2)) for t in steps]
        series = Series("a time-lapse", [], most_together=10)
        self._save(series, self._grainy(frames), range(0, 60 * pause, pause), self._camera)

    def _wanted_whole(
        self, case: str, frames: Sequence[Pixels], pause: float, stops: Sequence[int] = ()
    ) -> None:
        self._next_day()
        series, seconds = Series(case, [], wanted_whole=True), pause * np.arange(len(frames))
        self._save(series, self._grainy(frames), list(seconds), self._camera, stops=stops)

    def bracket(self, stops: Sequence[int], *, tagged: bool) -> None:
        frames = _framed([next(self._photos)] * len(stops), 0.003, self._rng)
        frames = [_exposed(frame, stop) for frame, stop in zip(frames, stops, strict=True)]
        case = "a bracket" if tagged else "a bracket that no tag tells of"
        self._wanted_whole(case, frames, 0.3, stops if tagged else ())

    def focus_stack(self) -> None:
        photo = next(self._photos)
        blurred, depth = cv2.GaussianBlur(photo, (0, 0), 3), np.linspace(0, 4, len(photo))[:, None]
        frames = [_mixed(photo, blurred, (1.5 - abs(depth - at)).clip(0, 1)) for at in range(5)]
        self._wanted_whole("a focus stack", frames, 0.5)

    def panorama(self) -> None:
        view = cv2.resize(next(self._photos), (1200, 600), interpolation=cv2.INTER_CUBIC)
        parts = _framed([view[:, x : x + 400] for x in range(0, 801, 200)], 0.005, self._rng)
        self._wanted_whole("a panorama", parts, 1.5)


def write_series(root: Path, clips: Sequence[Path], photos: Sequence[Path]) -> list[Series]:
    shoot = _Shoot(root, photos)
    shoot.cut_from(
        [clips[n] for n in np.linspace(0, len(clips) - 1, scaled(len(clips)), dtype=int)]
    )
    for _ in range(scaled(30)):
        shoot.still()
    for number in range(scaled(3)):
        shoot.stopped_clock()
        shoot.walk()
        shoot.time_lapse((2, 1, 5)[number % 3])
    for number in range(scaled(6)):
        stops = ((0, -2, 2), (-1, 0, 1), (-2, -1, 0, 1, 2))[number % 3]
        shoot.bracket(stops, tagged=True)
        shoot.bracket(stops, tagged=False)
        shoot.focus_stack()
        shoot.panorama()
    return shoot.series


def _occasions(photos: Sequence[Path]) -> Iterator[list[Image.Image]]:
    """A burst of five, and then twenty single photos."""
    rng = np.random.default_rng(31)
    for number, photo in enumerate(map(read_photo, photos)):
        yield [Image.fromarray(photo)] if number % 21 else _as_burst([photo] * 5, rng)[0]


def write_large(root: Path, photos: Sequence[Path]) -> int:
    """The same pictures twice: in `bursts`, and in `apart` with hours between all shots.

    Returns the number of bursts.
    """
    for name in "bursts", "apart":
        (root / name).mkdir()
    count = scaled(len(photos) // 21)
    for day, shots in enumerate(_occasions(photos[: 21 * count])):
        for number, shot in enumerate(shots):
            large = twelve_megapixels(np.asarray(shot))
            data = jpeg(large)
            for name, pause in ("bursts", 0.2), ("apart", 7200):
                time = _FIRST_DAY + timedelta(days=day, seconds=number * pause)
                exif = _exif(large, _CAMERAS[0], time)
                segment = b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif
                path = root / name / f"IMG_{day:03}{number}.jpg"
                path.write_bytes(data[:2] + segment + data[2:])
    return count
