"""The galleries that a server offers by name, and the work behind their endpoints."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from facesketch.errors import SettingError
from facesketch.imaging.data_urls import data_url
from facesketch.imaging.geometry import Pyramid
from facesketch.runtime.settings import Description
from facesketch.web.cache import Cache
from facesketch.web.catalogue import by_name, choose
from facesketch.web.forms import Form
from facesketch.web.photos import Photo
from facesketch.web.pictures import shown
from facesketch.web.work_queue import Check
lazy from facesketch.gallery.candidates import Candidates
lazy from facesketch.gallery.faces import Sketch
lazy from facesketch.gallery.gallery import Gallery
lazy from facesketch.gallery.report import case_report

TOP = Description("top", int, 10, "How many candidates to return.", 1, 100, ())
INSIST = Description("insist", bool, False, "Take the given eyes even where no face is seen.", None, None, ())
BY_FOLDER = Description("by_folder", bool, False, "One folder's photos are one candidate.", None, None, ())


class SearchService:
    def __init__(self, files: Sequence[Path], cache: Cache) -> None:
        self.galleries = {name: Gallery(file) for name, file in by_name(files).items()}
        self._cache = cache
        for gallery in self.galleries.values():
            gallery.upgrade()  # a missing or damaged file is refused at the start, not at the first search

    def search(self, form: Form, check: Check) -> dict[str, Any]:
        found = self._candidates(form)
        answer = found.as_json()
        for entry, match in zip(answer["matches"], found, strict=True):
            entry["thumbnail"] = data_url(match.thumbnail, "image/jpeg")
        return {"gallery": self._gallery_name(form), "boxes": found.boxes, **answer}

    def report(self, form: Form, check: Check) -> bytes:
        return case_report([self._candidates(form)]).encode(errors="backslashreplace")

    def keep_sketch(self, form: Form, check: Check) -> dict[str, Any]:
        form.check_names(["sketch", "sketch_id"])
        return Photo.of(form, "sketch", self._cache).keep(self._cache)

    def photo(self, form: Form, check: Check) -> dict[str, Any]:
        form.check_names(["gallery", "photo"])
        return shown(Pyramid(self.galleries[self._gallery_name(form)].picture(form.text("photo") or "")))

    def _gallery_name(self, form: Form) -> str:
        return choose(form.text("gallery"), self.galleries, "gallery")

    def _candidates(self, form: Form) -> Candidates:
        form.check_names(["sketch", "sketch_id", "gallery", "top", "eyes", "insist", "by_folder"])
        gallery = self.galleries[self._gallery_name(form)]
        kept = [self._cache.require(id, Photo, "sketch").file for id in form.texts("sketch_id")]
        files = [*form.files("sketch"), *kept]
        if not files:
            raise SettingError("send a picture as a file in the field 'sketch', or a kept one's sketch_id")
        eyes = [value or None for name, value in form.fields if name == "eyes"] or [None] * len(files)
        if len(eyes) != len(files):
            raise SettingError("give eyes once for each sketch, and leave it empty where they are found")
        sketches = [
            Sketch(file.content, given, form.value(INSIST) and bool(given), file.name)
            for file, given in zip(files, eyes, strict=True)
        ]
        return gallery.search(sketches, form.value(TOP), by_folder=form.value(BY_FOLDER))
