import pytest
from hypothesis import HealthCheck, settings

from bench.project import Project

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """One running ExAx project, for tests that only add jobs to it."""
    with Project(tmp_path_factory.mktemp("project")) as running:
        yield running


@pytest.fixture
def root(tmp_path):
    path = tmp_path / "photos"
    path.mkdir()
    return path


@pytest.fixture(params=["full", "quick"])
def flags(request):
    return "quick" if request.param == "quick" else ""
