"""Photos and folders to files: all that `facesketch draw` does."""

import functools
import os
from collections.abc import Generator, Iterable, Mapping
from pathlib import Path
from typing import Any, Unpack

from facesketch.batch.drawing import Outcome, draw_files, draw_on_cluster
from facesketch.batch.outputs import STREAM, plan
from facesketch.errors import SettingError
from facesketch.methods.base import Progress
from facesketch.options import DrawOptions, SaveKeywords, SketchKeywords
from facesketch.render import formats
from facesketch.sketcher import Sketcher
from facesketch.style.builtin import DEFAULT
from facesketch.style.manifest import BUILTIN
from facesketch.style.style import Style

type _Name = str | os.PathLike[str]


class _Keywords(SketchKeywords, SaveKeywords):
    pass


class Batch:
    """Finds the photos, names their outputs and refuses a wrong call. Nothing is drawn until `draw`.

    `output` is a file or a folder; with none, each sketch goes beside its photo. `format` is a suffix such
    as "svg", for outputs that are not named. The other arguments are those of the command.
    """

    def __init__(
        self,
        inputs: _Name | Iterable[_Name],
        output: _Name | None = None,
        *,
        style: _Name | Style = DEFAULT,
        method: str | None = None,
        settings: Mapping[str, Any] | None = None,
        device: str = "cpu",
        seed: int = 0,
        format: str | None = None,
        mask: _Name | None = None,
        overwrite: bool = False,
        cluster: str | None = None,
        **options: Unpack[_Keywords],
    ) -> None:
        self._options, self._overwrite, self._cluster = DrawOptions.parse(options), overwrite, cluster
        self.tasks = plan(
            [Path(name) for name in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)],
            Path(output) if output else None,
            into_folder=str(output).endswith(("/", "\\")),
            format=format,
            usual="webp" if self._options.timelapse else "png",
            mask=Path(mask) if mask else None,
        )
        first = self.tasks[0]
        formats.check(first.format, self._options)
        if cluster and STREAM in (first.input, first.output):
            raise SettingError("a cluster's workers cannot use stdin or stdout")
        # Made here for a cluster too, so that a wrong call is refused before any worker starts.
        self._sketcher = Sketcher(style, method, settings, "cpu" if cluster else device, seed)
        source = style if isinstance(style, Style) or style in BUILTIN else Path(style).absolute()
        self._make_sketcher = functools.partial(Sketcher, source, method, settings, device, seed)

    def draw(self) -> list[Outcome]:
        """What became of each photo. One that fails does not stop the others."""
        return list(self.outcomes())

    def outcomes(self, progress: Progress | None = None) -> Generator[Outcome]:
        """As `draw`, one by one. Closing the iterator stops the work. `progress` hears the first drawing."""
        if self._cluster:
            return draw_on_cluster(
                self._make_sketcher, self.tasks, self._options, self._overwrite, self._cluster
            )
        return draw_files(self._sketcher, self.tasks, self._options, self._overwrite, progress)
