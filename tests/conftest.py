import os
import signal
import subprocess

import pytest
from hypothesis import HealthCheck, settings

from tests.support import warm_programs
from tests.support.helpers import Axdup
from tests.support.project import Project

# The tests start hundreds of processes, and each would compile the source anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# No test may find the libraries of whoever runs it.
os.environ["AXDUP_LIBRARY_HOME"] = os.devnull
# A shell starts background jobs with Ctrl-C ignored, and our children would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def warm_starts():
    with warm_programs.running():
        warm_programs.use()
        yield


@pytest.fixture
def real_decoders(monkeypatch):
    """They and the pool start as the command starts them, and descend from this process."""
    monkeypatch.setattr("axdup.runners.processes.subprocess", subprocess)
    monkeypatch.setattr("axdup.media.worker.subprocess", subprocess)


@pytest.fixture(scope="session")
def project(tmp_path_factory, warm_starts):
    """One running ExAx project, for tests that only add jobs to it."""
    project = Project(tmp_path_factory.mktemp("project"))
    warm_programs.use_in_jobs(project.path)
    with project as running:
        yield running


@pytest.fixture
def root(tmp_path):
    path = tmp_path / "photos"
    path.mkdir()
    return path


@pytest.fixture
def axdup(tmp_path):
    return Axdup(tmp_path / "state")


@pytest.fixture(params=["full", "quick"])
def flags(request):
    return "quick" if request.param == "quick" else ""
