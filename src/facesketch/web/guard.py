"""ASGI middleware that keeps other web sites, and strangers on the network, away from a local server.

`facesketch.web.server.serve` runs an app behind it.
"""

import ipaddress
import secrets
from collections.abc import Collection

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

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
                MutableHeaders(scope=message).update(_HEADERS)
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
            return self._check_token(request, self.token, cookie=f"facesketch{port}")
        return None

    @staticmethod
    def _check_token(request: HTTPConnection, token: str, cookie: str) -> Response | None:
        def is_token(given: str) -> bool:
            return secrets.compare_digest(given.encode(), token.encode())

        if request.scope.get("method") == "GET" and is_token(request.query_params.get("token", "")):
            # Onward without the token, so that it stays out of the address bar and the history.
            url = request.url.remove_query_params("token")
            response = RedirectResponse(str(url), 303)
            response.set_cookie(cookie, token, httponly=True, samesite="lax", secure=url.scheme == "https")
            return response
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if (scheme.lower() == "bearer" and is_token(bearer)) or is_token(request.cookies.get(cookie, "")):
            return None
        reason = (
            "a token is needed: open the link that the server printed, or send Authorization: Bearer TOKEN"
        )
        return JSONResponse({"detail": reason}, 401, {"WWW-Authenticate": "Bearer"})
