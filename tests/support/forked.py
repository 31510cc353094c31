"""Run the command in a process that has its imports behind it. They are most of a short run."""

import gc
import multiprocessing
import os
import sys
import tempfile
from contextlib import contextmanager
from multiprocessing.connection import Connection
from pathlib import Path

from axdup.cli import COMMANDS
from tests.support import warm_programs

_PRELOADED = (
    "axdup.backups.copies",
    "axdup.backups.verify",
    "axdup.cleaning.clean",
    "axdup.comparing.diff",
    "axdup.importing.import_files",
    "axdup.retiring.retire",
    "axdup.undoing.purge",
    "axdup.undoing.undo",
    "axdup.scanning.scan",
    "axdup.cli.group",
    *(f"axdup.cli.{name}" for name in COMMANDS),
    "axdup.runners.processes",
    "axdup.lines.dedup",
    "axdup.scanning.grouping",
    "axdup.match.matchers",
    "numpy.ma",
    "pytest",
)

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does, before numpy loads
_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload([__name__, *_PRELOADED])


@contextmanager
def forked(arguments, environment, stdout, stderr, cwd=None):
    """The process, writing to these descriptors. If it outlasts the block, it is killed."""
    with Connection(os.dup(stdout)) as out, Connection(os.dup(stderr)) as err:
        work = list(map(str, arguments)), environment, (out, err), cwd
        process = _context.Process(target=_run, args=work)
        process.start()
    try:
        yield process
    finally:
        process.kill()
        process.join()


def exit_code(process, seconds=300):
    process.join(seconds)
    assert process.exitcode is not None, "timed out"
    return process.exitcode


def run_forked(arguments, environment, cwd=None):
    """The exit code, standard output and standard error."""
    with tempfile.NamedTemporaryFile() as out, tempfile.NamedTemporaryFile() as err:
        with forked(arguments, environment, out.fileno(), err.fileno(), cwd) as process:
            code = exit_code(process)
        return code, Path(out.name).read_bytes(), Path(err.name).read_bytes()


def _run(arguments, environment, outputs, cwd):
    from axdup.__main__ import main

    gc.freeze()  # or a collection would copy every page
    os.environ.clear()
    os.environ.update(environment)
    if cwd:
        os.chdir(cwd)
    for descriptor, output in enumerate(outputs, start=1):
        with output:
            os.dup2(output.fileno(), descriptor)
    multiprocessing.set_start_method(None, force=True)
    warm_programs.use()
    if (site := Path(environment.get("PYTHONPATH", "/"), "sitecustomize.py")).exists():
        exec(site.read_text(), {})
    sys.argv = ["axdup", *arguments]
    main()
