import pytest

from tests.web import browsing


# Not for the whole session: Playwright holds the thread's event loop, which other tests need.
@pytest.fixture(scope="package", autouse=True)
def one_browser():
    with browsing.running:
        yield
