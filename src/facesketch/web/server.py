"""Runs an ASGI app behind the guard: open on this machine alone, and with a token anywhere else."""

import asyncio
import mimetypes
import os
import re
import secrets
import socket
from collections.abc import Callable, Collection
from contextlib import suppress

import uvicorn
from starlette.types import ASGIApp

from facesketch.errors import FacesketchError, SettingError
from facesketch.web.guard import Guard, is_loopback

_GRACE_SECONDS = 0.5
# Windows takes these from its registry, where other programs change them; browsers then refuse the files.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html", ".svg": "image/svg+xml"}


class ServerError(FacesketchError):
    """A server cannot listen on its address."""


class _Server(uvicorn.Server):
    """Hangs up on requests that outlast the grace, which ends their work as a client's leaving does.
    uvicorn's own time limit would cancel them with a traceback each."""

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for connection in self.server_state.connections:
            asyncio.get_running_loop().call_later(_GRACE_SECONDS, connection.transport.abort)
        await super().shutdown(sockets)


def run(
    app: ASGIApp,
    host: str,
    port: int,
    announce: Callable[[str], None],
    token: str | None,
    hosts: Collection[str] = (),
    public: Collection[str] = (),
) -> None:
    """Serve until interrupted. `announce` hears the link to open. Port 0 takes a free one.

    `token` comes from `choose_token`. The rest is as in `Guard`.
    """
    for suffix, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=512)
    except (OSError, TypeError) as error:
        code = getattr(error, "errno", None) or 0
        cause = os.strerror(code) if code > 0 else "no such address"
        raise ServerError(f"cannot listen on {host} port {port}: {cause}") from error
    # Connections inherit this. Without it a small answer waits 40 ms behind its own headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    name = socket.gethostname() if host in ("", "0.0.0.0", "::") else host
    guarded = Guard(app, token, [*hosts, name], public)
    config = uvicorn.Config(guarded, log_level="error", ws="none")
    with listener, suppress(KeyboardInterrupt):
        authority = f"[{name}]" if ":" in name else name
        announce(f"http://{authority}:{listener.getsockname()[1]}/" + (f"?token={token}" if token else ""))
        _Server(config).run([listener])


def choose_token(
    token: str | None, host: str, hosts: Collection[str] = (), private: bool = False
) -> str | None:
    """One is made up for a server that others can reach, by its address or through a proxy in `hosts`,
    and for a `private` one, which this machine's other users must not see."""
    if not token:
        return None if is_loopback(host) and not (hosts or private) else secrets.token_urlsafe(24)
    if not re.fullmatch(r"[A-Za-z0-9._~-]{8,}", token):
        raise SettingError("a token is 8 or more letters, digits or any of . _ ~ -")
    return token
