import pytest

from tests.support.browser import chromium, watched_page


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture
def page(browser):
    """Fails its test on any script error, policy violation or dialog."""
    opened = watched_page(browser)
    yield opened
    opened.close()
    assert opened.problems == []
