"""The settings' own descriptions as JSON Schema, from which both OpenAPI and the page's controls are made."""

from dataclasses import replace
from typing import Any

from facesketch.errors import MissingExtraError
from facesketch.methods import METHODS
from facesketch.options import DrawOptions
from facesketch.runtime.settings import Description
from facesketch.web.catalogue import Catalogue
from facesketch.web.drawing import FORMAT, SEED
from facesketch.web.limits import highest_allowed, is_offered
from facesketch.web.searching import BY_FOLDER, INSIST, TOP

type Schema = dict[str, Any]

_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string"}
_REFUSALS = {
    400: "The form is malformed.",
    410: "What an id names is no longer kept.",
    413: "The upload or its pixels are past the limit.",
    422: "The picture or a field is unusable, an extra is missing, or the drawing would cost too much.",
    503: "The queue or the memory is full, a model cannot be fetched, or the gallery cannot be used.",
}


def _text(description: str) -> Schema:
    return {"type": "string", "description": description}


def _file(description: str) -> Schema:
    return _text(description) | {"format": "binary"}


def _repeated(item: Schema) -> Schema:
    return {"type": "array", "items": item, "description": f"{item['description']} May be repeated."}


IDS = {"id": _repeated(_text("The id of a kept photo, sketch or style."))}
ONLY = {"only": _repeated(_text("A style to draw, in place of all."))}
STYLE_ID = {"style_id": _text("The id of a style that was made here.")}
DRAWINGS = {"drawing": _repeated(_file("A portrait drawing."))}


def properties(*fields: Description) -> dict[str, Schema]:
    return {
        field.name: {"type": _TYPES[field.kind], "default": field.default, "description": field.help}
        | ({"enum": list(field.choices)} if field.choices else {})
        | ({"minimum": field.low, "maximum": field.high} if field.kind in (int, float) else {})
        for field in fields
    }


def describe_method(name: str) -> dict[str, Any]:
    described = {"name": name, "summary": METHODS[name].summary}
    try:
        fields = filter(is_offered, METHODS[name].load().Settings.describe())
    except MissingExtraError as error:
        return described | {"settings": {}, "unavailable": str(error)}
    settings = properties(*(replace(field, high=highest_allowed(field)) for field in fields))
    return described | {"settings": settings, "unavailable": None}


def _name(names: list[str], description: str) -> Schema:
    return _text(description) | ({"enum": names, "default": names[0]} if names else {})


def picture_properties(field: str) -> dict[str, Schema]:
    return {field: _file("The picture."), f"{field}_id": _text(f"In place of the file: a kept {field}'s id.")}


def drawing_properties(catalogue: Catalogue) -> dict[str, Schema]:
    return {
        **picture_properties("photo"),
        "mask": _file("White where the subject is, in the photo's proportions. It replaces the found mask."),
        "style": _name(list(catalogue.styles), "A style's name."),
        **STYLE_ID,
        "method": _text("By default, the style's own.") | {"enum": list(METHODS)},
        "set": _repeated(_text("A setting of the method, as KEY=VALUE; see /api/methods.")),
        **properties(FORMAT, *DrawOptions.describe(), SEED),
    }


def mask_properties() -> dict[str, Schema]:
    return picture_properties("photo") | {"face": properties(*DrawOptions.describe())["face"]}


def search_properties(galleries: list[str]) -> dict[str, Schema]:
    return {
        "sketch": _repeated(_file("A sketch of the one person who is sought.")),
        "sketch_id": _repeated(_text("A kept sketch's id. These follow the files.")),
        "gallery": _name(galleries, "A gallery's name."),
        "eyes": _repeated(_text("For each sketch in turn: its eyes' centres, X1,Y1,X2,Y2, or nothing.")),
        **properties(TOP, INSIST, BY_FOLDER),
    }


def candidate_properties(galleries: list[str]) -> dict[str, Schema]:
    return {"gallery": _name(galleries, "A gallery's name."), "photo": _text("A match's `photo`.")}


def form_operation(fields: dict[str, Schema], *media_types: str) -> dict[str, Any]:
    """The arguments for a route that takes a form. It answers with JSON, or with one of `media_types`."""
    form = {"multipart/form-data": {"schema": {"type": "object", "properties": fields}}}
    texts = {name: {"type": "string"} for name in ("detail", "kind")}
    reason = {"application/json": {"schema": {"type": "object", "properties": texts}}}
    refusals = {status: {"description": text, "content": reason} for status, text in _REFUSALS.items()}
    content: Schema = {media_type: {} for media_type in media_types or ["application/json"]}
    return {
        "openapi_extra": {"requestBody": {"required": True, "content": form}},
        "responses": {200: {"description": "Success.", "content": content}, **refusals},
    }
