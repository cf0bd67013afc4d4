"""The page and the HTTP API, and the server that also shows a study."""

import functools
import os
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from facesketch.runtime import extras
lazy from facesketch.runtime import process
lazy from facesketch.study import app as study_app
lazy from facesketch.study.store import Study
lazy from facesketch.web.app import HEALTH, create_app
lazy from facesketch.web.catalogue import Catalogue
lazy from facesketch.web.limits import Limits
lazy from facesketch.web.server import choose_token, run

__all__ = ["Limits", "serve", "serve_study"]

_print_link = functools.partial(print, flush=True)


def serve(
    styles: Sequence[str | os.PathLike[str]] = (),
    galleries: Sequence[str | os.PathLike[str]] = (),
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    token: str | None = None,
    hosts: Collection[str] = (),
    device: str = "cpu",
    limits: Limits | None = None,
    announce: Callable[[str], None] = _print_link,
) -> None:
    """Serve the page and the API until interrupted. `announce` hears the link to open.

    It tunes the process's memory and threads for drawing, so give it a process of its own.
    """
    extras.require("web", "serve")
    token = choose_token(token, host, hosts, private=bool(galleries))
    process.keep_freed_memory()
    catalogue = Catalogue([os.fspath(style) for style in styles], device)
    app = create_app(catalogue, [Path(file) for file in galleries], limits)
    catalogue.sketcher().prepare()
    process.dismiss_openmp_team()
    run(app, host, port, announce, token, hosts, public=[HEALTH])


def serve_study(
    file: str | os.PathLike[str],
    *,
    host: str = "127.0.0.1",
    port: int = 8001,
    token: str | None = None,
    hosts: Collection[str] = (),
    announce: Callable[[str], None] = _print_link,
) -> None:
    """Show a study to participants until interrupted. `announce` hears their link."""
    extras.require("web", "a study")
    run(study_app.create_app(Study(file)), host, port, announce, choose_token(token, host, hosts), hosts)
