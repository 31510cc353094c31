"""Settings for `ax run`, from its flags and environment."""

import functools
import os
import sys
import time
from collections.abc import Callable

from accelerator import shell

from axdup.engine.exax import Job, Urd
from axdup.model.errors import AxdupError
from axdup.model.settings import DEFAULT_READERS, ScanOptions, Settings
from axdup.scanning.scan_settings import make_settings

_FLAGS = {"quick", "similar", "thorough", "videos", "rehash", "all-files", "ignore-inodes"}
_ENGINE_FLAGS = {"", "why_build", "force_build"}


def check_flags(urd: Urd, flags: set[str]) -> None:
    if unknown := urd.flags - flags - _ENGINE_FLAGS:
        raise AxdupError(f"Unknown flag {min(unknown)!r}. Flags: {', '.join(sorted(flags))}.")


def read_settings(
    urd: Urd, extensions: tuple[str, ...], *own_flags: str, scanning: bool = True
) -> Settings:
    check_flags(urd, {*_FLAGS, *own_flags})
    readers = os.environ.get("AXDUP_READERS") or str(DEFAULT_READERS)
    if not readers.isdecimal():
        raise AxdupError(f"AXDUP_READERS must be a number, not {readers!r}.")
    roots = paths_in("AXDUP_INPUT") or [urd.info.input_directory]
    references = paths_in("AXDUP_REFERENCE") if scanning else []
    scheduler = os.environ.get("AXDUP_SCHEDULER") if scanning else None
    options = ScanOptions(
        all_files="all-files" in urd.flags,
        exclude=_split("AXDUP_EXCLUDE"),
        full="quick" not in urd.flags,
        similar="similar" in urd.flags,
        thorough="thorough" in urd.flags,
        videos="videos" in urd.flags,
        rehash="rehash" in urd.flags,
        ignore_inodes="ignore-inodes" in urd.flags,
        readers=int(readers),
        references=tuple(references),
        libraries=tuple(paths_in("AXDUP_LIBRARY")),
        keep=_split("AXDUP_KEEP"),
        scheduler=scheduler,
        path_map=_split("AXDUP_PATH_MAP") if scheduler else (),
    )
    return make_settings(
        roots if scanning else None,
        options,
        default_extensions=extensions,
        working_folder=shell.cfg.user_cwd,
    )


def paths_in(variable: str) -> list[str]:
    return list(map(as_typed, _split(variable)))


def as_typed(path: str) -> str:
    """A build script runs in its job's folder, not where the user typed the path."""
    return os.path.join(shell.cfg.user_cwd, os.path.expanduser(path))


def _split(variable: str) -> tuple[str, ...]:
    return tuple(part for part in os.environ.get(variable, "").split(":") if part)


def build_whole(urd: Urd, method: str, *arguments: object, **keywords: object) -> Job:
    """Build, but do not reuse a job that met a failure which may have passed."""
    asked = time.time()
    job = urd.build(method, *arguments, **keywords)
    if job.params.starttime < asked and not job.load().reusable:
        return urd.build(method, *arguments, **keywords, force_build=True)
    return job


def build_script(main: Callable[[Urd, Job], int]) -> Callable[[Urd, Job], int]:
    """Make an AxdupError in a build script one line and exit code 2, not a traceback."""

    @functools.wraps(main)
    def guarded(urd: Urd, job: Job) -> int:
        try:
            return main(urd, job)
        except AxdupError as error:
            print(error, file=sys.stderr)
            return 2

    return guarded
