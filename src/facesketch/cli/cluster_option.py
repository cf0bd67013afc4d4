"""The `--cluster` option, whose value goes to `facesketch.batch.cluster.map_tasks`."""

from typing import Annotated

import typer

Cluster = Annotated[
    str | None,
    typer.Option(
        metavar="local[:N]|ADDRESS",
        help="Work on Dask: a process per core (or N) on this machine, or a scheduler's address.",
    ),
]
