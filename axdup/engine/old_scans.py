"""The files that a scan of the first release saw. They lie in its jobs, not in the catalogue."""

import os
import pickle
import tempfile
from pathlib import Path

from axdup.catalogue.state_folder import WORKDIR
from axdup.engine.inventories import OLD_FILES
from axdup.engine.server import short_temporary_folder
from axdup.model.inventory import OldFile


def folders_in(inventory_job: Path) -> list[tuple[str, list[OldFile]]]:
    folders: list[tuple[str, list[OldFile]]] = pickle.loads(
        (inventory_job / OLD_FILES).read_bytes()
    )
    return folders


def digests_in(dataset_job: Path) -> dict[str, bytes]:
    """By path."""
    from accelerator import g, job

    g.running = "shell"
    with tempfile.TemporaryDirectory(dir=short_temporary_folder()) as folder:
        alias = job.WORKDIRS[WORKDIR] = f"{folder}/workdir"  # the engine needs a UTF-8 path
        Path(alias).symlink_to(dataset_job.parent)
        dataset = job.Job(dataset_job.name).dataset()
        return {
            os.fsdecode(name): bytes.fromhex(digest)
            for sliceno in range(len(dataset.lines))
            for name, digest in dataset.iterate(sliceno, ("name", "digest"))
        }
