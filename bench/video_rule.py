"""`clean --videos`: how many plain re-encodes go, and how many edits.

`CLIPS=DIR make bench BENCH=video_rule`, with clips as for bench/videos.py. `HALF=tuning` takes the
half that thresholds may be tuned on, and not the other. The files that it makes are kept.
"""

import os
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

import av
import numpy as np
from blake3 import blake3
from PIL import Image, ImageDraw, ImageFont

from axdup.catalogue.video_store import VideoStore
from axdup.match.examiner import VideoExaminer
from axdup.match.judge_version import judge_video
from bench.clips import ffmpeg, sources
from bench.measure import target
from bench.videos import halves

_SECONDS = "1.5"
_FULL_HD_EVERY = 7  # clips, one is also tiled to 1080p
_PLATE = 64, 14  # pixels
_X264 = "-c:v libx264 -preset veryfast -pix_fmt yuv420p"
_HALF = "scale=trunc(iw/4)*2:trunc(ih/4)*2"
_PLAIN = {
    "crf23": _X264,
    "crf30": f"{_X264} -crf 30",
    "half": f"{_X264} -vf {_HALF}",
    "two-thirds": f"{_X264} -crf 26 -vf scale=trunc(iw/3)*2:-2:flags=lanczos",
    "rate": f"{_X264} -crf 25 -vf fps=source_fps*0.8",
    "mpeg4": f"-c:v mpeg4 -q:v 6 -an -vf {_HALF}",
}
_BLUR = "split[a][b];[b]crop={w}:{h}:{x}:{y},gblur=sigma={sigma}[b];[a][b]overlay={x}:{y}"
_TINT = "split[a][b];[b]crop=14:14:{x}:{y},lutyuv=v=val+20[b];[a][b]overlay={x}:{y}"
_EDITS = {
    "tint": _TINT,
    "blur": _BLUR.replace("{sigma}", "1.5"),
    "short-blur": _BLUR.replace("{sigma}", "2") + ":enable='between(n,4,6)'",
    "faint-mark": "drawbox={x}:{y}:14:14:white@0.3:2,drawbox={x}+3:{y}+3:8:8:black@0.3:2",
    "brighter": "eq=brightness=0.03",
    "primaries": "setparams=color_primaries=smpte432",
}
_FULL_HD_EDITS = {
    "blur": _BLUR.replace("{sigma}", "1"),
    "blur-720p": _BLUR.replace("{sigma}", "1.5") + ",scale=1280:720",
}


def _busiest_place(master: Path) -> dict[str, int]:
    """Where its first frames have the most detail, as a number plate would."""
    with av.open(str(master)) as container:
        frames = zip(range(6), container.decode(video=0), strict=False)
        grey = np.mean([frame.to_ndarray(format="gray") for _, frame in frames], axis=0)
    edges = Image.fromarray(np.hypot(*np.gradient(grey)).astype(np.float32))
    cells = np.asarray(edges.reduce(_PLATE))[1:-1, 1:-1]
    row, column = np.unravel_index(cells.argmax(), cells.shape)
    width, height = _PLATE
    return {"w": width, "h": height, "x": int(column + 1) * width, "y": int(row + 1) * height}


def _full_hd(source: Path, master: Path) -> dict[str, int]:
    """Nine tiles of the clip, with a sensor's noise and a number plate. Gives the plate's place."""
    plate = Image.new("L", _PLATE, 200)
    ImageDraw.Draw(plate).text((2, 0), "KX 4827 B", 40, ImageFont.load_default(12))
    plate.save(drawn := master.with_name("plate.png"))
    tiles = (
        "scale=640:360,setsar=1,split=3,hstack=3,split=3,vstack=3[tiles];"
        "[tiles][1]overlay=902:710,noise=alls=4:allf=t"
    )
    options = "-t", "0.7", "-an", "-lavfi", tiles, *_X264.split(), "-crf", "18"
    ffmpeg(master, "-i", source, "-i", drawn, *options)
    return {"w": _PLATE[0], "h": _PLATE[1], "x": 902, "y": 710}


def _versions(
    master: Path, place: Mapping[str, int], edits: Mapping[str, str]
) -> Iterator[tuple[str, bool, Path]]:
    """Each one's name, whether it is an edit, and its file."""
    edited = {name: f"{_X264} -vf {edit.format(**place)}" for name, edit in edits.items()}
    for name, options in (_PLAIN | edited).items():
        version = master.with_name(f"{master.stem}__{name}.mp4")
        # The cut may leave a gap before the master's last frame, which must not be filled.
        written = *options.split(), "-fps_mode", "vfr", "-threads", "1"
        ffmpeg(version, "-threads", "1", "-i", master, *written)
        yield name, name in edits, version


def pairs(folder: Path, clips: list[Path]) -> Iterator[tuple[str, bool, Path, Path]]:
    """As `_versions`, and the master."""
    folder.mkdir(exist_ok=True)
    for number, source in enumerate(clips):
        master = folder / source.name
        ffmpeg(master, "-i", source, "-t", _SECONDS, "-c", "copy")
        for version in _versions(master, _busiest_place(master), _EDITS):
            yield *version, master
        if number % _FULL_HD_EVERY == _FULL_HD_EVERY - 1:
            master = folder / f"{source.stem}-1080p.mp4"
            for name, is_edit, path in _versions(master, _full_hd(source, master), _FULL_HD_EDITS):
                yield f"1080p {name}", is_edit, path, master


def _file(path: Path) -> tuple[str, str]:
    return str(path), blake3(path.read_bytes()).hexdigest()


def main(work: Path) -> None:
    if not (folder := os.environ.get("CLIPS")):
        print("\nNot measured: the rule for videos. Set CLIPS to a folder. See bench/videos.py.")
        return
    clips = sources(Path(folder).resolve())
    tuning, measuring = halves([clip.stem for clip in clips])
    half = tuning if os.environ.get("HALF") == "tuning" else measuring
    gone: dict[tuple[bool, str], list[bool]] = defaultdict(list)
    print(f"\nThe rule for videos, on the first {_SECONDS} s of {len(half)} clips")
    with tempfile.TemporaryDirectory(dir=work) as state, VideoStore(state) as store:
        examiner, chosen = VideoExaminer(store), [clip for clip in clips if clip.stem in half]
        for name, is_edit, version, master in pairs(work / "video-rule", chosen):
            why = judge_video(examiner, _file(version), _file(master)).why_it_stays
            gone[is_edit, name].append(why is None)
            if (why is None) == is_edit:
                print(f"    {version.stem}: {why or 'It goes'}", flush=True)
    for (_, name), results in sorted(gone.items()):
        print(f"  {name:18}{sum(results):3} of {len(results)} go")
    plain, edits = (
        [went for (is_edit, _), results in gone.items() if is_edit == wanted for went in results]
        for wanted in (False, True)
    )
    target(f"% that go, of {len(plain)} re-encodes", 100 * sum(plain) / len(plain), at_least=95)
    target(f"that go, of {len(edits)} edits", sum(edits), at_most=0)
