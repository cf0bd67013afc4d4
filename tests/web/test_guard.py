import pytest
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient

from facesketch import SettingError
from facesketch.web.guard import Guard
from facesketch.web.server import choose_token

TOKEN = "open-sesame"


def client(**options):
    """No socket is opened: requests go straight to the middleware."""
    return TestClient(Guard(PlainTextResponse("inside"), **options), base_url="http://127.0.0.1:8000")


@pytest.mark.parametrize("host", ["127.0.0.1:8000", "localhost", "LOCALHOST:9", "[::1]:8000", "[::1]"])
def test_loopback_names_are_answered(host):
    response = client().get("/", headers={"Host": host})
    assert response.text == "inside"
    assert response.headers["x-frame-options"] == "DENY"


@pytest.mark.parametrize("host", ["other.test", "localhost.other.test:8000", "192.0.2.1", "localhost:x", ""])
def test_foreign_hosts_are_refused(host):
    response = client().get("/", headers={"Host": host})
    assert response.status_code == 403
    assert "host name" in response.json()["detail"]


@pytest.mark.parametrize(
    ("origin", "status"),
    [
        ("http://127.0.0.1:8000", 200),
        ("http://127.0.0.1:8001", 403),
        ("http://other.test", 403),
        ("null", 403),
    ],
)
def test_only_the_servers_own_origin_is_answered(origin, status):
    assert client().post("/", headers={"Origin": origin}).status_code == status


@pytest.mark.parametrize(("host", "status"), [("192.0.2.1:80", 200), ("mine.test", 200), ("other.test", 403)])
def test_a_token_opens_numeric_and_named_hosts_alone(host, status):
    headers = {"Host": host, "Authorization": f"Bearer {TOKEN}"}
    assert client(token=TOKEN, hosts=["Mine.test"]).get("/", headers=headers).status_code == status


def test_a_token_is_needed_everywhere_but_on_public_paths():
    guarded = client(token=TOKEN, public=["/health"])
    assert guarded.get("/health").status_code == 200
    assert guarded.get("/").status_code == 401
    assert guarded.get("/", params={"token": "wröng"}).status_code == 401
    assert guarded.get("/", headers={"Authorization": "Bearer wrong"}).status_code == 401


def test_the_link_trades_its_token_for_a_cookie():
    guarded = client(token=TOKEN)
    response = guarded.get("/", params={"token": TOKEN, "kept": "1"})
    assert (response.text, response.url.query) == ("inside", b"kept=1")
    assert "HttpOnly" in response.history[0].headers["set-cookie"]
    assert guarded.post("/").status_code == 200
    assert guarded.post("/", headers={"Origin": "http://other.test"}).status_code == 403


@pytest.mark.parametrize(
    ("headers", "secure"),
    [
        ({"Host": "mine.test"}, False),
        ({"Host": "localhost:8000", "Sec-Fetch-Mode": "navigate"}, False),
        ({"Host": "mine.test", "Sec-Fetch-Mode": "navigate"}, True),
        ({"Host": "mine.test", "X-Forwarded-Proto": "https"}, True),
    ],
)
def test_the_link_keeps_the_browsers_own_scheme(headers, secure):
    guarded = client(token=TOKEN, hosts=["mine.test"])
    response = guarded.get("/docs", params={"token": TOKEN}, headers=headers, follow_redirects=False)
    assert response.headers["location"] == "./docs"
    assert ("Secure" in response.headers["set-cookie"]) == secure


def test_a_server_that_others_can_reach_always_has_a_token():
    assert choose_token(None, "127.0.0.1") is None
    made = {choose_token("", host) for host in ("0.0.0.0", "::", "", "192.0.2.1", "mine.test")}
    made.add(choose_token(None, "127.0.0.1", ["proxy.test"]))
    made.add(choose_token(None, "127.0.0.1", private=True))
    assert len(made) == 7
    assert all(len(token) >= 32 for token in made)
    with pytest.raises(SettingError, match="8 or more"):
        choose_token("short", "0.0.0.0")
