"""The galleries that a server offers by name, and the work behind their endpoint."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from facesketch.gallery.gallery import Gallery
from facesketch.imaging.data_urls import data_url
from facesketch.imaging.geometry import Grid, Pyramid
from facesketch.runtime.settings import Description
from facesketch.web.pictures import view_url
from facesketch.web.studio import by_name, choose, named_values
from facesketch.web.uploads import Upload
from facesketch.web.work_queue import Check

TOP = Description("top", int, 10, "How many candidates to return.", 1, 100, ())
EYES = Description("eyes", str, "", "Where no face is found: its eyes' centres, X1,Y1,X2,Y2.", None, None, ())


class Galleries:
    def __init__(self, files: Sequence[Path]) -> None:
        self.named = {name: Gallery(file) for name, file in by_name(files).items()}
        for gallery in self.named.values():
            gallery.info()  # a missing or damaged file is refused at the start, not at the first search

    def search(self, upload: Upload, check: Check) -> dict[str, Any]:
        values = named_values(upload.fields, ["gallery", "top", "eyes"])
        name = choose(values.get("gallery"), self.named, "gallery")
        top = TOP.check(values.get("top", TOP.default))
        matches = [
            {
                "photo": match.photo,
                "face": match.face,
                "score": match.score,
                "thumbnail": data_url(match.thumbnail, "image/jpeg"),
            }
            for match in self.named[name].search(upload.decode(), top, values.get("eyes"))
        ]
        return {"gallery": name, "matches": matches}

    def show(self, upload: Upload, check: Check) -> dict[str, Any]:
        named_values(upload.fields, [])
        picture = Pyramid(upload.decode())
        width, height = picture.size
        return {"picture": view_url(picture, Grid(picture.size, np.eye(3))), "width": width, "height": height}
