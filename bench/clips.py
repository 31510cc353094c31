"""Variants of real clips, made with the ffmpeg program: `python -m bench.clips CLIPS OUTPUT`.

A file is named `<clip>__<variant>.<extension>`, and its name tells the truth about it: see `Truth`.
Files that are already there are kept.
"""

import json
import random
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

from axdup.model.videos import PART_OF, SAME_STREAMS, SAME_VIDEO

ORIGINAL, REMUX, TINY, PART = "original", "remux", "160-wide", "part"
_EXTENSIONS = (".mp4", ".mov", ".mkv", ".m4v")
_SHORTEST_PART = 1.2  # seconds
_X264 = ("-c:v", "libx264", "-preset", "veryfast", "-pix_fmt", "yuv420p")
_HALF = "scale=trunc(iw/4)*2:trunc(ih/4)*2"
_BARS = "pad='2*ceil(if(gt(iw,ih),iw,ih*16/9)/2)':'2*ceil(if(gt(iw,ih),iw,ih)/2)':-1:-1"
_CHANGES = {
    "crf30": (*_X264, "-crf", "30"),
    "half": (*_X264, "-vf", _HALF),
    "rate": (*_X264, "-vf", "fps=24"),
    "rotated": (*_X264, "-vf", "transpose=clock"),
    "mirrored": (*_X264, "-vf", "hflip"),
    "bars": (*_X264, "-vf", _BARS),
    "mpeg4-silent": ("-c:v", "mpeg4", "-q:v", "6", "-an"),
    TINY: (*_X264, "-vf", "scale=160:-2"),
}


class Truth(NamedTuple):
    clip: str
    variant: str
    start: float  # where in the original its first frame plays

    @classmethod
    def of(cls, path: str | Path) -> "Truth":
        clip, _, rest = Path(path).stem.rpartition("__")
        variant, _, start = rest.partition("@")
        return cls(clip, variant, float(start or 0))

    @property
    def kind(self) -> str:
        """What it is to the original."""
        if self.variant in (ORIGINAL, REMUX):
            return SAME_STREAMS
        return PART_OF if self.variant.startswith(PART) else SAME_VIDEO


def ffmpeg(target: Path, *arguments: str | Path) -> None:
    if target.exists():
        return
    # Hidden and without a video's extension, so that a scan of the folder passes it by.
    unfinished = target.with_name(f".{target.name}.unfinished")
    muxer = {".mkv": "matroska"}.get(target.suffix, target.suffix[1:])
    command = ["ffmpeg", "-v", "error", "-nostdin", "-y", *arguments, "-f", muxer, unfinished]
    subprocess.run(command, check=True)
    unfinished.rename(target)


def _frames(source: Path) -> list[tuple[float, bool]]:
    """When each frame plays, and whether it is a key frame."""
    command = ["ffprobe", "-v", "error", "-select_streams", "v:0", "-of", "json"]
    command += ["-show_entries", "packet=pts_time,flags", str(source)]
    packets = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["packets"]
    frames = sorted((float(packet["pts_time"]), "K" in packet["flags"]) for packet in packets)
    return [(time - frames[0][0], key) for time, key in frames]


def _parts(source: Path) -> dict[str, tuple[str, ...]]:
    frames, chance = _frames(source), random.Random(source.stem)
    seconds = frames[-1][0]
    parts: dict[str, tuple[str, ...]] = {}
    for number, scale in (1, "null"), (2, _HALF):
        length = max(_SHORTEST_PART, chance.uniform(0.35, 0.7) * seconds)
        starts = [n for n, (time, key) in enumerate(frames) if not key and time + length < seconds]
        if not starts:
            continue
        first = chance.choice(starts)
        start = frames[first][0]
        last = next(n for n, (time, _) in enumerate(frames) if time >= start + length)
        picture = f"trim=start_frame={first}:end_frame={last},setpts=PTS-STARTPTS,{scale}"
        sound = f"atrim=start={start}:duration={length},asetpts=PTS-STARTPTS"
        parts[f"{PART}{number}@{start:.3f}"] = (*_X264, "-vf", picture, "-af", sound)
    return parts


def _vary(source: Path, folder: Path) -> None:
    original = folder / f"{source.stem}__{ORIGINAL}{source.suffix}"
    if not original.exists():
        shutil.copyfile(source, unfinished := folder / f".{original.name}.unfinished")
        unfinished.rename(original)
    container = ".mp4" if source.suffix == ".mkv" else ".mkv"
    ffmpeg(folder / f"{source.stem}__{REMUX}{container}", "-i", source, "-c", "copy")
    for name, options in (_CHANGES | _parts(source)).items():
        target = folder / f"{source.stem}__{name}.mp4"
        ffmpeg(target, "-threads", "1", "-i", source, *options, "-threads", "1")


def sources(clips: Path) -> list[Path]:
    return sorted(path for path in clips.iterdir() if path.suffix in _EXTENSIONS)


def make_variants(clips: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(_vary, sources(clips), repeat(folder)))


if __name__ == "__main__":
    make_variants(Path(sys.argv[1]), Path(sys.argv[2]))
