"""A client's picture, decoded and searched for faces once, whether it came with the request or earlier."""

import math
from functools import cached_property
from typing import Any

from facesketch.errors import SettingError
from facesketch.face.detection import SMALLEST, find_faces, largest_face
from facesketch.face.landmarks import Face
from facesketch.face.portrait import Sitter
from facesketch.imaging import images
from facesketch.imaging.geometry import Pyramid
from facesketch.web.cache import Cache
from facesketch.web.forms import File, Form
from facesketch.web.pictures import shown, view_url

_FACE_HEIGHT = 120
_BYTES_A_PIXEL = 8  # RGB with its halvings, and again with its exposure evened


class Photo:
    def __init__(self, file: File) -> None:
        self.file = file
        self.pyramid = Pyramid(images.read_photo(file.content))
        self.id: str | None = None  # set once the cache holds it
        self._search: tuple[float, list[Face]] | None = None  # the most thorough so far

    @classmethod
    def of(cls, form: Form, field: str, cache: Cache) -> Photo:
        """From the file in `field`, or by the id in `field`_id."""
        file, id = form.file(field), form.text(f"{field}_id")
        if id and file is None:
            return cache.require(id, cls, field)
        if id or file is None:
            raise SettingError(f"send either the picture as a file in the field {field!r}, or {field}_id")
        return cls(file)

    def keep(self, cache: Cache) -> dict[str, Any]:
        """Returns its id, with what `shown` gives."""
        size = len(self.file.content) + _BYTES_A_PIXEL * math.prod(self.pyramid.size)
        self.id = self.id or cache.add(self, size)
        return {"id": self.id, **shown(self.pyramid)}

    def faces(self, smallest: float | None = SMALLEST) -> list[Face]:
        """At least down to that share of the largest one's size; with none, there is no search."""
        if smallest is None:
            return []
        if self._search is None or self._search[0] > smallest:
            self._search = smallest, find_faces(self.pyramid, smallest)
        return self._search[1]

    @cached_property
    def face_choices(self) -> dict[str, Any]:
        faces = self.faces()
        frames = [Sitter(self.pyramid, face.to_canvas, face).frame for face in faces]
        return {
            "faces": [view_url(self.pyramid, frame, _FACE_HEIGHT) for frame in frames],
            "largest": faces.index(largest_face(faces)) + 1 if faces else None,
        }
