"""ASGI middleware that keeps other web sites, and strangers on the network, away from a local server.

`facesketch.web.server.run` runs an app behind it.
"""

import ipaddress
import secrets
from collections.abc import Collection
from pathlib import Path
from urllib.parse import quote

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_TOKEN_PAGE = Path(__file__).parent / "static" / "token.html"
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # under no-referrer, forms would be sent with a null Origin
}


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


class Guard:
    """Answers 403 to a foreign Host or Origin and, if there is a `token`, 401 to a request without it.

    A Host is a loopback name or one of `hosts`; with a token, also any numeric address, which no other
    site can take over by DNS rebinding. The token comes as `Authorization: Bearer`, or once as `?token=`,
    which leaves a cookie. `public` paths need none.
    """

    def __init__(
        self,
        app: ASGIApp,
        token: str | None = None,
        hosts: Collection[str] = (),
        public: Collection[str] = (),
    ) -> None:
        self.app = app
        self.token = token
        self.hosts = {host.lower() for host in hosts}
        self.public = public

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self.app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("Cache-Control", "no-cache")  # or an upgrade mixes old scripts with new
            await send(message)

        answer = self._intercept(HTTPConnection(scope)) or self.app
        await answer(scope, receive, send_with_headers)

    def _intercept(self, request: HTTPConnection) -> Response | None:
        host = request.headers.get("host", "").lower()
        name, _, port = host.rpartition(":")
        if not (port.isascii() and port.isdigit()):
            name, port = host, ""
        if not (is_loopback(name) or name in self.hosts or (self.token and _address(name))):
            return JSONResponse({"detail": f"this server does not answer to the host name {name!r}"}, 403)
        origin = request.headers.get("origin")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return JSONResponse({"detail": "requests from other web sites are refused"}, 403)
        if self.token and request.scope["path"] not in self.public:
            return _check_token(request, self.token, f"facesketch{port}", _is_https(request, name))
        return None


def _is_https(request: HTTPConnection, host: str) -> bool:
    """A proxy need not say so, but browsers send Sec-Fetch headers only over HTTPS or to loopback.
    These headers need no trust: a false one only makes its sender's own cookie stricter."""
    told = request.headers.get("x-forwarded-proto", request.scope["scheme"])
    return told.lower().startswith("https") or ("sec-fetch-mode" in request.headers and not is_loopback(host))


def _check_token(request: HTTPConnection, token: str, cookie: str, https: bool) -> Response | None:
    def is_token(given: str) -> bool:
        return secrets.compare_digest(given.encode(), token.encode())

    if request.scope.get("method") == "GET" and is_token(request.query_params.get("token", "").strip()):
        # Onward without the token, so that it stays out of the address bar and the history. The address
        # is relative and the cookie has no path, since a proxy may have its own scheme and folder.
        query = request.url.remove_query_params("token").query
        name = quote(request.scope["path"].rpartition("/")[2])
        response = RedirectResponse(f"./{name}?{query}".removesuffix("?"), 303)
        response.set_cookie(cookie, token, path=None, httponly=True, samesite="lax", secure=https)
        return response
    scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
    if (scheme.lower() == "bearer" and is_token(bearer)) or is_token(request.cookies.get(cookie, "")):
        return None
    challenge = {"WWW-Authenticate": "Bearer"}
    if "text/html" in request.headers.get("accept", ""):
        return HTMLResponse(_TOKEN_PAGE.read_bytes(), 401, challenge)
    reason = "a token is needed: open the link that the server printed, or send Authorization: Bearer TOKEN"
    return JSONResponse({"detail": reason}, 401, challenge)
