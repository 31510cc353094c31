import pytest

from tests.releases import release


@pytest.fixture(scope="session")
def old(tmp_path_factory):
    return release.install(release.FIRST_RELEASE, tmp_path_factory.mktemp("release"))


@pytest.fixture(scope="session")
def last(tmp_path_factory):
    return release.install(release.LAST_RELEASE, tmp_path_factory.mktemp("last"))


@pytest.fixture(scope="session")
def new():
    return release.todays()
