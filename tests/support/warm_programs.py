"""The programs that the tests start warm. Each would take longer to start than to do its work."""

import os
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path

from tests.support import warm_processes

# What numpy and Pillow load on first use
_NUMPY = "numpy.fft", "numpy.ma", "numpy.random"
_PILLOW = tuple(f"PIL.{name}ImagePlugin" for name in ("Bmp", "Gif", "Jpeg", "Png", "Ppm", "WebP"))
_SCAN = "axdup.scanning.scan", "axdup.scanning.grouping", "axdup.match.matchers", *_NUMPY
_IN_JOBS = "axdup.media.contact_sheet", "axdup.media.previews", "numpy.ma", *_PILLOW

_PRELOADED = {
    "decoder": (
        "axdup.media.child",
        "axdup.media.pictures.read_picture",
        "axdup.media.pictures.picture_preview",
        "axdup.media.pictures.picture_soundness",
        "axdup.media.pictures.compare_pixels",
        "axdup.media.videos.video_assets",
        "axdup.media.videos.compare_frames",
        "axdup.media.videos.compare_encodings",
        "axdup.media.videos.outline",
        *_NUMPY,
        *_PILLOW,
    ),
    "pool": ("axdup.runners.processes", *_SCAN),
    "ax": (
        # Not its `urd`, whose routes would then hide the board's.
        *(f"accelerator.{name}" for name in ("shell", "build", "server", "board")),
        *(f"axdup.engine.{name}" for name in ("environment", "recording", "results", "sources")),
        "axdup.engine.matcher_jobs",
        "axdup.runners.processes",
        *_IN_JOBS,
        *_SCAN,
    ),
    "dask": (
        "dask.__main__",
        "distributed.cli.dask_scheduler",
        "distributed.cli.dask_worker",
        "axdup.cli.group",
        "axdup.cli.scan",
        "axdup.runners.dask_cluster",
        *_SCAN,
    ),
}


@contextmanager
def running():
    with tempfile.TemporaryDirectory(prefix="axdup.", dir="/tmp") as folder, ExitStack() as stack:
        os.environ[warm_processes.FOLDER] = folder
        command, checkout = (sys.executable, "-m", __name__), Path(__file__).parents[2]
        for kind in _PRELOADED:
            stack.enter_context(warm_processes.running(kind, *command, cwd=checkout))
        yield


def use():
    """From here on, this process starts its decoders and its pools warm."""
    from axdup.media import worker
    from axdup.runners import processes

    worker.subprocess = warm_processes.Subprocess("decoder")
    processes.subprocess = warm_processes.Subprocess("pool")


def use_in_jobs(project):
    """The same, for the jobs of the ExAx project in this folder."""
    with (project / "dev/__init__.py").open("a") as source:
        source.write(f"import sys\nsys.path.append({str(Path(__file__).parents[2])!r})\n")
        source.write(f"import {__name__}\n{__name__}.use()\nsys.path.pop()\n")
        source.write(f"import {', '.join(_IN_JOBS)}\n")


def _prepare(kind):
    for name in _PRELOADED[kind]:
        import_module(name)
    if kind == "pool":
        use()


if __name__ == "__main__":
    warm_processes.serve(_prepare)
