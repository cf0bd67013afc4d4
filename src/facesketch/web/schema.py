"""The settings' own descriptions as JSON Schema, from which both OpenAPI and the page's controls are made."""

from dataclasses import replace
from typing import Any

from facesketch.methods import METHODS
from facesketch.options import DrawOptions
from facesketch.runtime.settings import Description
from facesketch.web.limits import highest_allowed, is_offered
from facesketch.web.studio import SEED, Studio

Schema = dict[str, Any]

_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string"}
_REFUSALS = {
    400: "The form is malformed.",
    413: "The upload or its pixels are past the limit.",
    422: "The picture or a field is unusable, or the drawing would cost too much.",
    503: "The queue is full, a model cannot be fetched, or the gallery cannot be used.",
}


def properties(*fields: Description) -> dict[str, Schema]:
    return {
        field.name: {"type": _TYPES[field.kind], "default": field.default, "description": field.help}
        | ({"enum": list(field.choices)} if field.choices else {})
        | ({"minimum": field.low, "maximum": field.high} if field.kind in (int, float) else {})
        for field in fields
    }


def method_settings(method: str) -> dict[str, Schema]:
    fields = filter(is_offered, METHODS[method].load().Settings.describe())
    return properties(*(replace(field, high=highest_allowed(field)) for field in fields))


def name_property(names: list[str], description: str) -> Schema:
    return {"type": "string", "description": description} | (
        {"enum": names, "default": names[0]} if names else {}
    )


def drawing_properties(studio: Studio) -> dict[str, Schema]:
    return {
        "style": name_property(list(studio.styles), "A style's name."),
        "method": {"type": "string", "enum": list(METHODS), "description": "By default, the style's own."},
        "set": {
            "type": "array",
            "items": {"type": "string"},
            "description": "A setting of the method, as KEY=VALUE; may be repeated. See /api/methods.",
        },
        **properties(*DrawOptions.describe(), SEED),
    }


def form_operation(file_field: str, fields: dict[str, Schema], media_type: str) -> dict[str, Any]:
    """The arguments for a route that takes a picture and some fields."""
    file = {"type": "string", "format": "binary", "description": "The picture."}
    form = {"type": "object", "required": [file_field], "properties": {file_field: file, **fields}}
    texts = {name: {"type": "string"} for name in ("detail", "kind")}
    reason = {"application/json": {"schema": {"type": "object", "properties": texts}}}
    refusals = {status: {"description": text, "content": reason} for status, text in _REFUSALS.items()}
    return {
        "openapi_extra": {
            "requestBody": {"required": True, "content": {"multipart/form-data": {"schema": form}}}
        },
        "responses": {200: {"description": "Success.", "content": {media_type: {}}}, **refusals},
    }
