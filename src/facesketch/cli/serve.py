"""`facesketch serve`."""

import os
import signal
from pathlib import Path
from typing import Annotated

import typer

from facesketch import web
from facesketch.cli.common import Device, say
from facesketch.web.limits import Limits
lazy from facesketch.runtime.progress import print_result

Host = Annotated[str, typer.Option(help="The address to listen on; any other needs a token.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")]
Token = Annotated[
    str | None,
    typer.Option(
        envvar="FACESKETCH_TOKEN", help="What clients must present. Default: a random one, if one is needed."
    ),
]
Hosts = Annotated[
    list[str] | None,
    typer.Option("--allow-host", metavar="NAME", help="Answer to this host name too, as behind a proxy."),
]


def serve(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    styles: Annotated[
        list[str] | None,
        typer.Option("--style", metavar="NAME|FILE", help="Offer this style too; the first is the default."),
    ] = None,
    galleries: Annotated[
        list[Path] | None, typer.Option("--gallery", metavar="FILE", help="Offer this gallery for search.")
    ] = None,
    token: Token = None,
    hosts: Hosts = None,
    queue: Annotated[
        int, typer.Option(min=1, help="Requests in hand at once; more get a 503.")
    ] = Limits.requests,
    device: Device = "cpu",
) -> None:
    """Serve the page and the HTTP API."""

    def announce(link: str) -> None:
        say("Open this link in a browser. Ctrl-C stops the server.")
        print_result(link)

    # A drawing's thread cannot be interrupted, and an orderly exit would wait for it.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    web.serve(
        styles or (),
        galleries or (),
        host=host,
        port=port,
        token=token,
        hosts=hosts or (),
        device=device,
        limits=Limits(requests=queue),
        announce=announce,
    )
    os._exit(0)
