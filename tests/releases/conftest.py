import fcntl
import os
import pickle
import shutil
from contextlib import ExitStack
from functools import cache, partial

import pytest

from tests.releases import release, stored


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """Calls `make` with a new folder once in a run, and gives each xdist worker its result."""
    top = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        top = top.parent

    def made(name, make):
        folder, result = top / name, top / f"{name}.pickle"
        with open(top / f"{name}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not result.exists():
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                result.write_bytes(pickle.dumps(make(folder)))
        return pickle.loads(result.read_bytes())

    return made


@pytest.fixture(scope="session")
def installed(once, warm_starts):
    @cache
    def warm(commit):
        return stack.enter_context(once(commit, partial(release.install, commit)).warmed())

    with ExitStack() as stack:
        yield warm


@pytest.fixture(scope="session")
def first(installed):
    return installed(release.FIRST_RELEASE)


@pytest.fixture(scope="session")
def last(installed):
    return installed(release.LAST_RELEASE)


@pytest.fixture(params=[release.FIRST_RELEASE, release.LAST_RELEASE])
def old(request, once, installed):
    """What each release stored. Only one test may change each of its trees."""
    earlier = installed(request.param)
    return once(f"stored-{request.param}", lambda folder: stored.live_with(earlier, folder))


@pytest.fixture
def upgraded(old, axdup):
    """Today's command, on a copy of that release's state folder."""
    shutil.copytree(old.state, axdup.state, symlinks=True)
    axdup.environment = {"HOME": str(old.home), "XDG_DATA_HOME": str(old.home / "data")}
    return axdup
