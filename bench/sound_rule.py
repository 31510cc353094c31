"""`clean --videos` and the sound of videos: how many plain re-encodes go, and how many edits.

`CLIPS=DIR make bench BENCH=sound_rule` also takes the sound of those clips that have any.
`HALF=tuning` takes the sounds that thresholds may be tuned on, and not the others.
"""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from blake3 import blake3

from axdup.catalogue.video_store import VideoStore
from axdup.match.examiner import VideoExaminer
from axdup.match.judge_version import judge_video
from axdup.media.videos.sound_track import coding_of
from bench.clips import ffmpeg, sources
from bench.measure import target
from tests.support.videos import encoded, scene

_SECONDS = 3
_NOISE = "anoisesrc=c={}:a={}:seed={}"
_SPEECH = "flite=voice={}:text='{} and then we all walked down to the lake',aresample=48000"
_CHORD = "aevalsrc='0.2*sin(2*PI*{0}*t)*exp(-6*mod(t,0.4))+0.05*sin(5*PI*{0}*t)':s=44100"
_TUNING = {
    "note": "sine=440:r=44100",
    "pink": f"{_NOISE.format('pink', 0.3, 1)}[a];{_NOISE.format('pink', 0.3, 2)}[b];[a][b]amerge",
    "speech": f"{_SPEECH.format('slt', 'Look here')}[a];{_NOISE.format('brown', 0.02, 3)}[b];"
    "[a][b]amix",
    "chord": f"{_CHORD.format(330)}[a];{_CHORD.format(523)}[b];[a][b]amerge",
    "white": _NOISE.format("white", 0.2, 4),
}
_MEASURING = {
    "beeps": "sine=300:beep_factor=4:r=48000",
    "brown": f"{_NOISE.format('brown', 0.4, 5)},tremolo=3:0.6",
    "voices": f"{_SPEECH.format('rms', 'It was cold')}[a];{_SPEECH.format('awb', 'Why')}[b];"
    f"[a][b]join[c];{_NOISE.format('pink', 0.02, 6)},pan=stereo|c0=c0|c1=c0[d];[c][d]amix",
    "sweep": "aevalsrc='0.3*sin(2*PI*(200+150*t)*t)|0.2*sin(2*PI*(900-90*t)*t)':s=48000",
    "band": f"{_CHORD.format(196)}[a];{_NOISE.format('pink', 0.1, 7)}[b];[a][b]amix",
}
_SMALLER = "-vf scale=96:72 -preset veryfast"
_PLAIN = {
    "default.mp4": "-preset veryfast",
    "default.mkv": "-preset veryfast",
    "default.webm": "-cpu-used 8",
    "default.avi": "-q:v 3",
    "default.mov": _SMALLER,
    "aac-48k.mp4": f"{_SMALLER} -b:a 48k",
    "aac-256k.mp4": f"{_SMALLER} -b:a 256k",
    "22kHz.mp4": f"{_SMALLER} -ar 22050",
    "mono.mp4": f"{_SMALLER} -ac 1 -b:a 48k",
    "opus-32k.mkv": f"{_SMALLER} -c:a libopus -b:a 32k",
    "mp3-mono.mkv": f"{_SMALLER} -c:a libmp3lame -ac 1",
    "12fps.mp4": f"{_SMALLER} -r 12",
    "remux.mkv": "-c copy",
    "remux.mov": "-c copy",
    "remux.mpegts": "-c copy",
}
_EDITS = {
    "muted": "volume=0:enable='between(t,0.5,0.7)'",
    "muted-0.1s": "volume=0:enable='between(t,0.95,1.05)'",
    "ducked": "volume=0.4:enable='between(t,0.4,0.8)'",
    "louder-2dB": "volume=2dB",
    "softer-2dB": "volume=-2dB",
    "late-0.1s": f"adelay=100:all=1,atrim=0:{_SECONDS}",
    "early-0.2s": "atrim=0.2,asetpts=PTS-STARTPTS",
    "fade": f"afade=out:st={_SECONDS - 1}:d=1",
    "bleep": "aeval='val(ch)+0.05*sin(2*PI*1000*t)*between(t,1,1.2)':c=same",
    "one-side": "aformat=cl=stereo,pan=stereo|c0=c0|c1=0*c1",
}


def _masters(folder: Path, is_tuning: bool) -> Iterator[Path]:
    (picture := folder / "picture.mp4").write_bytes(encoded(scene(1, _SECONDS, (128, 96)), crf=14))
    kept = "-map", "0:v", "-map", "1:a", "-t", str(_SECONDS), "-c:v", "copy"
    for name, graph in (_TUNING if is_tuning else _MEASURING).items():
        ffmpeg(master := folder / f"{name}.mp4", "-i", picture, "-f", "lavfi", "-i", graph, *kept)
        yield master
    clips = sources(Path(os.environ["CLIPS"])) if "CLIPS" in os.environ else []
    for clip in list(filter(_has_sound, clips))[not is_tuning :: 2]:
        looped = "-stream_loop", "-1", "-i", clip
        ffmpeg(master := folder / f"{clip.stem}.mp4", "-i", picture, *looped, *kept, "-c:a", "copy")
        yield master


def _has_sound(clip: Path) -> bool:
    with clip.open("rb") as file:
        return coding_of(file) is not None


def _pairs(master: Path) -> Iterator[tuple[str, bool, Path, Path]]:
    """A name, whether the sounds differ by an edit, the version and its keeper."""

    def made(name: str, *options: str | Path) -> Path:
        ffmpeg(path := master.with_name(f"{master.stem}__{name}"), "-i", master, *options)
        return path

    for name, options in _PLAIN.items():
        yield name, False, made(name, *options.split()), master
    for name, edit in _EDITS.items():
        yield name, True, made(f"{name}.mp4", *_SMALLER.split(), "-af", edit), master
    keeper = made("muted-keeper.mp4", "-c:v", "copy", "-af", _EDITS["muted"])
    yield "keeper muted", True, made("default.mov"), keeper
    for shift in "0.2", "-0.2", "0.08":
        tracks = "-map", "0:v", "-map", "1:a", "-c", "copy"
        moved = made(f"moved{shift}.mp4", "-itsoffset", shift, "-i", master, *tracks)
        yield f"remux moved {shift}", True, moved, master
    late = "-vf", f"tpad=start=4:start_mode=clone,trim=0:{_SECONDS},scale=96:72", "-c:a", "copy"
    yield "picture late", True, made("picture-late.mp4", *late), master
    deep = made("24-bit.mov", *_SMALLER.split(), "-c:a", "pcm_s24le")
    yield "24 bits", True, deep, made("64k-keeper.mp4", "-c:v", "copy", "-b:a", "64k")


def _file(path: Path) -> tuple[str, str]:
    return str(path), blake3(path.read_bytes()).hexdigest()


def main(work: Path) -> None:
    (folder := work / "sound-rule").mkdir(exist_ok=True)
    gone: dict[bool, list[bool]] = {False: [], True: []}
    print("\nThe rule for the sound of videos")
    with tempfile.TemporaryDirectory(dir=work) as state, VideoStore(state) as store:
        for master in _masters(folder, os.environ.get("HALF") == "tuning"):
            for name, is_edit, version, keeper in _pairs(master):
                why = judge_video(VideoExaminer(store), _file(version), _file(keeper)).why_it_stays
                gone[is_edit].append(why is None)
                if (why is None) == is_edit:
                    print(f"    {master.stem}, {name}: {why or 'It goes'}", flush=True)
    plain, edits = gone[False], gone[True]
    target(f"% of {len(plain)} plain copies that go", 100 * sum(plain) / len(plain), at_least=95)
    target(f"of {len(edits)} edits, those that go", sum(edits), at_most=0)
