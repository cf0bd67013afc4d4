"""A real browser for the pages' tests. A test module takes it with `from browser import browser, page`."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from serving import program

expect.set_options(timeout=60_000)

PROXY_HOST = "sketch.test"
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
    f"--host-resolver-rules=MAP {PROXY_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
_CAMERA = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]


# By module, since Playwright holds this thread's event loop for as long as it runs.
@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=[*_OFFLINE, *_CAMERA])
        yield launched
        launched.close()


@pytest.fixture
def page(browser):
    """A fresh tab. An uncaught error in its scripts fails the test."""
    with browser.new_context(viewport={"width": 1280, "height": 900}, ignore_https_errors=True) as context:
        tab = context.new_page()
        tab.set_default_timeout(60_000)
        errors = []
        tab.on("pageerror", lambda error: errors.append(str(error)))
        yield tab
    assert not errors, errors


def open_page(page, url):
    """Without the welcome's own drawing and the styles' previews, which take time."""
    page.route(re.compile("sample.jpg|api/previews"), lambda route: route.abort())
    page.goto(url)
    expect(page.get_by_role("heading", level=1)).to_be_visible()
    return page


def button(page, name):
    return page.get_by_role("button", name=name)


def radio(page, name):
    return page.get_by_role("radio", name=name, exact=True)


def pick(page, content, name="me.png", using="Choose a|New photo"):
    """`content` is a file's bytes, or paths."""
    with page.expect_file_chooser() as chooser:
        button(page, re.compile(using)).click()
    in_memory = isinstance(content, bytes)
    chooser.value.set_files(
        {"name": name, "mimeType": "image/png", "buffer": content} if in_memory else content
    )


def downloaded(page, using="Download"):
    """The name and the content of the file that a button saves."""
    with page.expect_download() as download:
        button(page, using).click()
    return download.value.suggested_filename, Path(download.value.path()).read_bytes()
