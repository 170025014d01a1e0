"""A real browser. Tests that ask for one are skipped where there is none."""

import shutil

import pytest

INSTALLED = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="module")
def browser():
    """For one module only: Playwright runs an event loop, which other tests must not inherit."""
    api = pytest.importorskip("playwright.sync_api")
    with api.sync_playwright() as playwright:
        candidates = [*INSTALLED, playwright.chromium.executable_path]
        if not (path := next(filter(None, map(shutil.which, candidates)), None)):
            pytest.skip("needs Chromium")
        # No name resolves, so a page can reach nothing but the test's own server.
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
        with playwright.chromium.launch(executable_path=path, args=[offline]) as launched:
            yield launched


@pytest.fixture
def page(browser):
    """A page 1440 px wide, in a fresh profile."""
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        yield context.new_page()
