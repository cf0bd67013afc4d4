# ruff: noqa: F811  (fixtures are imported by name)
"""Both servers behind nginx on loopback, configured as the manual says."""

import re
import socket
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from browser import PROXY_HOST, browser, button, downloaded, open_page, page, pick  # noqa: F401
from made_study import small_study, study_sources
from playwright.sync_api import expect
from serving import encoded, held_method, picture, program, release, running, served, wait_until  # noqa: F401

from facesketch.web.app import create_app
from facesketch.web.catalogue import Catalogue

TOKEN = "open-sesame"
_MANUAL = Path(__file__).parents[2] / "docs/serving.md"
_CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; events {}
http {
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server { listen 127.0.0.1:%d ssl; ssl_certificate certificate.pem; ssl_certificate_key key.pem; %s }
}
"""


def is_listening(port):
    with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
        return True


@contextmanager
def proxy(folder, upstreams):
    """Its address. `upstreams` has a server's address for each of its folders."""
    nginx = program("nginx")
    certify = f"req -x509 -newkey rsa:2048 -nodes -subj /CN={PROXY_HOST} -keyout key.pem -out certificate.pem"
    subprocess.run([program("openssl"), *certify.split()], cwd=folder, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    location = re.search(r"```nginx\n(.*?)```", _MANUAL.read_text(), re.DOTALL)[1]
    locations = [
        location.replace("location / ", f"location /{name}/ ").replace("http://127.0.0.1:8000", address)
        for name, address in upstreams.items()
    ]
    (folder / "nginx.conf").write_text(_CONFIGURATION % (port, "".join(locations)))
    with subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_until(lambda: process.poll() is not None or is_listening(port))
            yield f"https://{PROXY_HOST}:{port}"
        finally:
            process.kill()


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    return small_study(study_sources(folder), folder / "my.study")


@pytest.fixture(scope="module")
def url(study, tmp_path_factory):
    with (
        running(create_app(Catalogue()), token=TOKEN, hosts=[PROXY_HOST]) as drawing,
        served("study", "serve", study.path, f"--allow-host={PROXY_HOST}", f"--token={TOKEN}-2") as link,
        proxy(
            tmp_path_factory.mktemp("nginx"), {"draw": drawing, "study": link.partition("/?")[0]}
        ) as address,
    ):
        yield address


def test_the_link_stays_on_https_and_progress_comes_as_it_is_made(url, page, astronaut, release):
    open_page(page, f"{url}/draw/?token={TOKEN}")
    assert page.url == f"{url}/draw/"
    assert [(cookie["secure"], cookie["path"]) for cookie in page.context.cookies()] == [(True, "/draw")]
    pick(page, encoded(astronaut) + bytes(2 * 10**6))  # past nginx's own limit
    page.locator("summary", has_text="Method").click()
    page.get_by_role("combobox", name="Method").select_option("held")
    expect(page.locator("#sketch")).to_have_attribute("src", re.compile("^data:image/jpeg"))
    release()
    assert picture(downloaded(page)[1]).size == (800, 1000)


def test_a_study_is_answered(url, page, study):
    page.goto(f"{url}/study/")
    expect(page.get_by_role("heading")).to_have_text("This page needs its link")
    page.goto(f"{url}/study/?token={TOKEN}-2")
    assert page.url == f"{url}/study/" and page.context.cookies()[0]["secure"]
    page.get_by_label("Yes").check()
    for name in "Take part", "Begin", "Sketch 2":
        button(page, name).click()
    expect(page.locator("progress")).to_have_attribute("value", "1")
    assert [answer.choice for answer in study.answers()] == [1]
