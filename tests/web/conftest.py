import pytest

from tests.support.helpers import chromium


# Not for the whole session: Playwright holds the thread's event loop, which other tests need.
@pytest.fixture(scope="package", autouse=True)
def one_browser():
    with chromium():
        yield
