"""A state folder in memory. On a disk, most of a small test is SQLite waiting for its syncs."""

import tempfile
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def in_memory(tmp_path):
    """A conftest that imports this has each test's `tmp_path / "state"` there. Gives its parent."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        (tmp_path / "state").symlink_to(Path(folder, "state"))
        yield Path(folder)
