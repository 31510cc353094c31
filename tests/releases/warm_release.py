"""Run by an earlier release's interpreter: its commands and their servers then start warm."""

import pkgutil
import sys
from importlib import import_module
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2]))
from tests.support import warm_processes

sys.path.pop()


def prepare(kind):
    for module in pkgutil.iter_modules(import_module("axdup.cli").__path__):
        import_module(f"axdup.cli.{module.name}")
    for name in "axdup.engine.host", "numpy.ma", "psutil":
        import_module(name)
    import_module("axdup.engine.server").subprocess = warm_processes.Subprocess(kind)


warm_processes.serve(prepare)
