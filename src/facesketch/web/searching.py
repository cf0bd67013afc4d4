"""The galleries that a server offers by name, and the work behind their endpoint."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from facesketch.gallery.gallery import Gallery
from facesketch.settings import Description
from facesketch.web.drawing import data_url
from facesketch.web.limits import Limits
from facesketch.web.studio import by_name, choose, named_values
from facesketch.web.uploads import Upload
from facesketch.web.work_queue import Check

TOP = Description("top", int, 10, "How many matches to return.", 1, 100, ())


class Galleries:
    def __init__(self, files: Sequence[Path], limits: Limits) -> None:
        self.named = {name: Gallery(file) for name, file in by_name(files).items()}
        self._limits = limits
        for gallery in self.named.values():
            gallery.info()  # a missing or damaged file is refused at the start, not at the first search

    def search(self, upload: Upload, check: Check) -> dict[str, Any]:
        values = named_values(upload.fields, ["gallery", "top"])
        name = choose(values.get("gallery"), self.named, "gallery")
        top = TOP.check(values.get("top", TOP.default))
        matches = [
            {
                "photo": match.photo,
                "face": match.face,
                "score": match.score,
                "thumbnail": data_url(match.thumbnail, "JPEG"),
            }
            for match in self.named[name].search(upload.decode(self._limits), top=top)
        ]
        return {"gallery": name, "matches": matches}
