"""The server's OpenAPI 3.1 document. The page at /docs is drawn from it."""

from typing import Any

from lookonce.serving.limits import Limits
from lookonce.version import __version__
from lookonce.webserver import UPLOAD_SECONDS

_Json = dict[str, Any]


def _field(kind: str | list[str], description: str, **more: object) -> _Json:
    return {"type": kind, "description": description, **more}


def _object(**fields: _Json) -> _Json:
    return {"type": "object", "properties": fields, "required": list(fields)}


def _reference(schema: str) -> _Json:
    return {"$ref": f"#/components/schemas/{schema}"}


def _response(description: str, schema: str = "Error") -> _Json:
    return {"description": description, "content": {"application/json": {"schema": _reference(schema)}}}


_SCHEMAS = {
    "Prediction": _object(
        source=_field(["string", "null"], "The file's name in the form, or null if the picture was the body."),
        width=_field("integer", "The upright picture's width in pixels."),
        height=_field("integer", "The upright picture's height in pixels."),
        detections=_field("array", "Best score first.", items=_reference("Detection")),
    ),
    "Detection": _object(
        box=_field(
            "array", "x1, y1, x2, y2 in the upright picture's pixels.", items={"type": "number"}, minItems=4, maxItems=4
        ),
        score=_field("number", "From 0 to 1."),
        class_id=_field("integer", "An index into the model's classes."),
        name=_field("string", "The class's name."),
    ),
    "Model": _object(
        name=_field("string", "The model's name."),
        classes=_field("array", "The class names, in the order of their ids.", items={"type": "string"}),
        conf=_field("number", "The threshold for requests that give none."),
    ),
    "Health": _object(status=_field("string", 'Always "ok".')),
    "Error": _object(error=_field("string", "What was wrong, in words.")),
}
_PARAMETERS = [
    {
        "name": "conf",
        "in": "query",
        "description": "The score that a detection must exceed. The default is in /model.",
        "schema": {"type": "number", "minimum": 0, "maximum": 1},
    },
    {
        "name": "classes",
        "in": "query",
        "description": "The names or ids of the classes to keep, separated by commas. The default is all.",
        "schema": {"type": "string"},
    },
]
_PICTURE = _field("string", "A picture file: JPEG, PNG, WebP, TIFF and others.", format="binary")


def openapi_document(limits: Limits, needs_key: bool) -> _Json:
    security: list[_Json] = [{"key": []}] if needs_key else []
    if needs_key:
        refusal = {"401": _response("The key is missing or wrong.")}
    else:
        refusal = {"403": _response("The request names a host other than localhost, or comes from another site.")}
    predict = {
        "operationId": "predict",
        "summary": "Find the objects in one picture.",
        "security": security,
        "parameters": _PARAMETERS,
        "requestBody": {
            "description": 'The picture, as the whole body or as a file in the form field "file".',
            "required": True,
            "content": {
                "multipart/form-data": {"schema": _object(file=_PICTURE)},
                "application/octet-stream": {"schema": _PICTURE},
            },
        },
        "responses": {
            "200": _response("The record that lookonce predict --json prints.", "Prediction"),
            "400": _response("The picture cannot be read, or an option is wrong."),
            **refusal,
            "408": _response(f"The upload took more than {UPLOAD_SECONDS} seconds."),
            "413": _response(f"More than {limits.upload_mb:g} MB, or {limits.megapixels:g} million pixels."),
            "503": _response("The server is busy. Try again after the seconds in the Retry-After header."),
        },
    }
    model = {
        "operationId": "model",
        "summary": "Describe the model.",
        "security": security,
        "responses": {"200": _response("Its name, classes and threshold.", "Model"), **refusal},
    }
    health = {
        "operationId": "health",
        "summary": "Check that the server is ready.",
        "responses": {"200": _response("The model is loaded and has been run.", "Health")},
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "lookonce", "version": __version__, "description": "Object detection over HTTP."},
        "paths": {"/predict": {"post": predict}, "/model": {"get": model}, "/health": {"get": health}},
        "components": {"schemas": _SCHEMAS, "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}},
    }
