"""`facesketch serve`."""

from pathlib import Path
from typing import Annotated

import typer

from facesketch.cli.common import Device, say
from facesketch.errors import FacesketchError
from facesketch.web.limits import Limits
lazy from facesketch.runtime import process
lazy from facesketch.runtime.progress import print_result
lazy from facesketch.web.app import HEALTH, create_app
lazy from facesketch.web.studio import Studio


def serve(
    host: Annotated[
        str, typer.Option(help="The address to listen on; any other needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    styles: Annotated[
        list[str] | None,
        typer.Option("--style", metavar="NAME|FILE", help="Offer this style too; the first is the default."),
    ] = None,
    galleries: Annotated[
        list[Path] | None, typer.Option("--gallery", metavar="FILE", help="Offer this gallery for search.")
    ] = None,
    token: Annotated[
        str | None,
        typer.Option(
            envvar="FACESKETCH_TOKEN",
            help="What clients must present. Default: a random one, if one is needed.",
        ),
    ] = None,
    hosts: Annotated[
        list[str] | None,
        typer.Option("--allow-host", metavar="NAME", help="Answer to this host name too, as behind a proxy."),
    ] = None,
    queue: Annotated[
        int, typer.Option(min=1, help="Requests in hand at once; more get a 503.")
    ] = Limits.requests,
    device: Device = "cpu",
) -> None:
    """Serve the page and the HTTP API."""
    try:
        import fastapi  # noqa: F401
        import python_multipart  # noqa: F401

        from facesketch.web import server
    except ImportError as error:
        raise FacesketchError(
            'serve needs the web extra: pip install ".[web]" in the facesketch folder'
        ) from error
    token = server.choose_token(token, host, hosts or ())

    process.keep_freed_memory()
    studio = Studio(styles or (), device, Limits(requests=queue))
    app = create_app(studio, galleries or ())
    studio.sketcher().prepare()
    process.dismiss_openmp_team()

    def announce(link: str) -> None:
        say("Open this link in a browser. Ctrl-C stops the server.")
        print_result(link)

    server.serve(app, host, port, announce, token, hosts or (), public=[HEALTH])
