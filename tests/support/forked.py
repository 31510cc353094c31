"""Run the command in a process that has its imports behind it. They are most of a short run."""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

from tests.support import warm_decoders

_PRELOADED = (
    "axdup.backups.copies",
    "axdup.backups.verify",
    "axdup.cleaning.clean",
    "axdup.comparing.diff",
    "axdup.importing.import_files",
    "axdup.retiring.retire",
    "axdup.scanning.scan",
    "axdup.cli.group",
    "axdup.scanning.grouping",
    "axdup.match.matchers",
    "numpy.ma",
    "pytest",
)

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does, before numpy loads
_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload([__name__, *_PRELOADED])


def run_forked(arguments, environment, seconds):
    """The exit code, standard output and standard error."""
    with tempfile.TemporaryDirectory() as folder:
        outputs = Path(folder, "out"), Path(folder, "err")
        process = _context.Process(target=_run, args=(arguments, environment, outputs))
        process.start()
        process.join(seconds)
        if process.is_alive():
            process.kill()
            raise TimeoutError(arguments)
        return process.exitcode, *(path.read_bytes() for path in outputs)


def _run(arguments, environment, outputs):
    from axdup.__main__ import main

    os.environ.clear()
    os.environ.update(environment)
    for descriptor, path in enumerate(outputs, start=1):
        with path.open("wb") as file:
            os.dup2(file.fileno(), descriptor)
    multiprocessing.set_start_method(None, force=True)
    warm_decoders.use()
    sys.argv = ["axdup", *arguments]
    main()
