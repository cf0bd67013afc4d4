"""A real browser for the pages' tests. A test module takes it with `from browser import browser, page`."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
_CAMERA = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]


# By module, since Playwright holds this thread's event loop for as long as it runs.
@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=[*_OFFLINE, *_CAMERA])
        yield launched
        launched.close()


@pytest.fixture
def page(browser):
    """A fresh tab. An uncaught error in its scripts fails the test."""
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        tab = context.new_page()
        tab.set_default_timeout(60_000)
        errors = []
        tab.on("pageerror", lambda error: errors.append(str(error)))
        yield tab
    assert not errors
