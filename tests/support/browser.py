"""Chromium under Playwright, with pages that record every request and error."""

import contextlib
import shutil

import pytest
from playwright.sync_api import sync_playwright


@contextlib.contextmanager
def chromium():
    with sync_playwright() as playwright:
        found = (
            shutil.which("chromium")
            or shutil.which("chromium-browser")
            or shutil.which(playwright.chromium.executable_path)
        )
        if found is None:
            pytest.skip("needs Chromium: install it, or run `playwright install chromium`")
        browser = playwright.chromium.launch(executable_path=found)
        yield browser
        browser.close()


def watched_page(browser, **options):
    """`page.requests` holds the addresses that it asked for, and `page.problems` its errors and dialogs."""
    page = browser.new_page(**{"viewport": {"width": 1280, "height": 860}} | options)
    page.requests, page.problems = [], []
    page.on("request", lambda request: page.requests.append(request.url))
    page.on("pageerror", lambda error: page.problems.append(str(error)))
    page.on("console", lambda message: message.type == "error" and page.problems.append(message.text))
    page.on("dialog", lambda dialog: (page.problems.append(dialog.message), dialog.dismiss()))
    return page


def click_mark(page, chart, series, at):
    """A real click, at the place where Chart.js drew that mark."""
    canvas = page.get_by_role("img", name=chart)
    point = canvas.evaluate(
        """(canvas, [series, at]) => {
            const chart = Chart.getChart(canvas);
            const set = chart.data.datasets.findIndex((each, at) => series === at || series === each.label);
            return chart.getDatasetMeta(set).data[at].getCenterPoint();
        }""",
        [series, at],
    )
    canvas.click(position=point)
