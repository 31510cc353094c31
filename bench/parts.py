"""Whether a clean loses a tag that exiftool wrote, and what taking files apart adds to a scan.

SEED draws other tags, and CASES says how many. Seeds under 100 are the ones to tune on.
PHOTOS names a folder of distinct photos for the scan.
"""

import ctypes
import os
import resource
import shutil
import subprocess
import time
from collections import Counter
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import msgspec
from PIL import Image

from axdup.media.parts.picture_assets import assets_of, with_parts
from axdup.model.assets import Assets, holds
from bench.measure import target
from bench.similar import scan
from tests.support.random_tags import clean, make_cases

_PHOTOS, _COMPARISONS = 150, 5
_SET_CHILD_SUBREAPER = 36
_CAMERA = """Make=Acme Model=One DateTimeOriginal=2019:07:04T18:30:15 ExposureTime=0.01 FNumber=2.8
    ISO=200 FocalLength=35 Flash#=16 MeteringMode#=5 WhiteBalance#=0 ExposureProgram#=2
    LensModel=Wide GPSLatitude*=48.5 GPSLongitude*=2.2 Artist=Ann Copyright=Ann IPTC:City=Paris
    IPTC:Keywords=sea XMP:Subject=sea XMP:Subject=sun XMP:Rating=3 XMP:Title=Sea"""


def losses(root: Path, seed: int, count: int) -> None:
    for carry in False, True:
        (files := root / f"carry-{carry}").mkdir(parents=True)
        cases = make_cases(files, seed, count)
        gone = clean(files, cases, root / "state", carry)
        worth = [case for case in cases if case.worth_keeping]
        went = Counter(bool(case.worth_keeping) for case, _ in gone)
        print(f"\nSeed {seed}, {'with' if carry else 'without'} --carry")
        print(f"  exiftool wrote {len(cases)} of {count} tags")
        print(f"  {went[False]} of the {len(cases) - len(worth)} that say how it was written went")
        print(f"  {went[True]} of the {len(worth)} others went")
        for case, lost in gone:
            if lost:
                print(f"  lost from {case.version.name}: {lost}")
        target("versions that lost a tag", sum(bool(lost) for _, lost in gone), at_most=0)


def cost(root: Path, photos: Path) -> None:
    """At its worst: the photos are small, and each has tags and a version that has them too."""
    (files := root / "scanned").mkdir(parents=True)
    for source in sorted(photos.iterdir())[:_PHOTOS]:
        shutil.copyfile(source, files / source.name)
        with Image.open(source) as photo:
            photo.reduce(2).save(files / f"small-{source.name}", quality=75)
    tags = [f"-{tag}" for tag in _CAMERA.split()]
    subprocess.run(["exiftool", "-q", "-overwrite_original", *tags, files], check=True)
    # Or the time of the decoders, which outlive their parents, would go uncounted.
    ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1)
    before = _seconds_of_children()
    groups, _ = scan(files)
    whole = _seconds_of_children() - before
    contents = [Path(file.path).read_bytes() for group in groups for file in group.files]
    headers = [assets_of(data, "a.jpg", examine=False) for data in contents]
    started = time.process_time()
    found = [with_parts(*pair, "JPEG") for pair in zip(headers, contents, strict=True)]
    for one, other in pairwise(found):  # a scan also stores and compares them
        for _ in range(_COMPARISONS):
            holds(msgspec.json.decode(msgspec.json.encode(one), type=Assets), other)
    parts = time.process_time() - started
    print(
        f"\nCPU seconds: {whole:.1f} to scan, of which {parts:.2f} for {len(contents)} files' parts"
    )
    target("taking apart, as a share of the rest", parts / (whole - parts), at_most=0.1)


def _seconds_of_children() -> float:
    with suppress(ChildProcessError):
        while True:
            os.wait()
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def main(work: Path) -> None:
    shutil.rmtree(root := work / "parts", ignore_errors=True)
    if photos := os.environ.get("PHOTOS"):
        cost(root, Path(photos))  # first, since it waits for every child of this process
    else:
        print("\nThe cost is not measured: set PHOTOS to a folder.")
    losses(root, int(os.environ.get("SEED", "102")), int(os.environ.get("CASES", "1500")))
    shutil.rmtree(root)
