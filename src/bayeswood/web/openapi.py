"""The OpenAPI description of the service, in terms of one model's attributes and classes."""

from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from bayeswood.api.models.model import Model
from bayeswood.base.options import Option, declared
from bayeswood.cards.model.scale import ScaleOptions
from bayeswood.cells.values import Level
from bayeswood.schema.columns import Column
from bayeswood.schema.kinds import DATE, NUMBER, TIME_OF_DAY, Quantity
from bayeswood.web.answers import AnswerOptions, id_keys

Json = dict[str, Any]

_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}
_TEXTS = {"type": "array", "items": {"type": "string"}}
_ID = {"description": "An id, which comes back unchanged."}
_REFUSALS = {
    "400": "The body is not JSON.",
    "413": "The body is past a limit.",
    "422": "A value or an option cannot be used.",
}

_QUANTITIES: dict[Quantity, dict[str, Any]] = {
    NUMBER: {"type": ["number", "null"]},
    DATE: {"type": ["string", "null"], "format": "date"},
    TIME_OF_DAY: {"type": ["string", "null"], "examples": ["09:30"]},
}


def description(model: Model, version: str, needs_token: bool) -> Json:
    """An OpenAPI 3.1 document."""
    ids = id_keys(model)
    schemas = {
        "Row": {
            "type": "object",
            "description": "An absent key or null is a missing value. Other keys are ignored.",
            "properties": dict.fromkeys(ids, _ID)
            | {c.name: _attribute(c) for c in model._schema.inputs.attributes},
        },
        "Answer": _answer(model.classes, ids.values()),
        "Working": {"allOf": [_named("Answer")], "description": "With the keys of explain --json."},
        "Refusal": {"type": "object", "properties": {"error": {"type": "string"}}},
    }
    paths = {
        "/predict": _post("predict", f"Predict {model.target}.", "Answer"),
        "/explain": _post("explain", "Show the working behind each prediction.", "Working"),
        "/health": _get("health", "The model that is served."),
        "/openapi.json": _get("openapi", "This description."),
    }
    document: Json = {
        "openapi": "3.1.0",
        "info": {"title": f"{model.method} model of {model.target}", "version": version},
        "paths": paths,
        "components": {"schemas": schemas},
    }
    if needs_token:
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{"token": []}]
    return document


def _attribute(column: Column) -> Json:
    title = {"title": column.title} if column.title else {}
    if column.kind.is_text:
        return title | {"type": ["string", "null"]}
    if column.levels is not None:
        pairs = zip(column.levels, column.level_labels, strict=False)
        labels = "; ".join(f"{level}: {label}" for level, label in pairs if label)
        values = _one_of([*column.levels, None])
        if column.pooled:  # any value will do
            values = {"type": ["string", "number", "null"], "examples": list(column.own_levels)}
        return title | values | ({"description": labels} if labels else {})
    return title | _QUANTITIES[column.quantity]


def _one_of(values: Sequence[Level | None]) -> Json:
    return {"type": list(dict.fromkeys(_TYPES[type(v)] for v in values)), "enum": list(values)}


def _answer(classes: Sequence[Level], ids: Iterable[str]) -> Json:
    by_class = {"type": "object", "properties": {str(c): {"type": "number"} for c in classes}}
    return {
        "type": "object",
        "required": ["prediction", "probabilities", "warnings"],
        "properties": {
            **dict.fromkeys(ids, _ID),
            "prediction": _one_of(classes),
            "probabilities": by_class,
            "warnings": _TEXTS,
            "decision": _one_of([*classes, None]),
            "score": {"type": "number"} if len(classes) == 2 else by_class,
            "reasons": _TEXTS,
            "reason_codes": _TEXTS,
            "reason_texts": _TEXTS,
        },
    }


def _post(name: str, summary: str, answer: str) -> Json:
    options = [*declared(AnswerOptions).values(), *declared(ScaleOptions).values()]
    answered = {"description": "An answer for each row, in the shape that was sent."}
    refused = {
        status: {"description": text} | _content(_named("Refusal"))
        for status, text in _REFUSALS.items()
    }
    return {
        "post": {
            "operationId": name,
            "summary": summary,
            "parameters": list(map(_parameter, options)),
            "requestBody": {"required": True} | _content(_one_or_list("Row")),
            "responses": {"200": answered | _content(_one_or_list(answer)), **refused},
        }
    }


def _get(name: str, summary: str) -> Json:
    answered = {"description": summary} | _content({"type": "object"})
    return {"get": {"operationId": name, "summary": summary, "responses": {"200": answered}}}


def _parameter(option: Option) -> Json:
    # A query's values are text, and costs are JSON in that text.
    schema = {"type": "string"} if option.name == "costs" else msgspec.json.schema(option.type)
    return {"name": option.name, "in": "query", "description": option.help, "schema": schema}


def _named(name: str) -> Json:
    return {"$ref": f"#/components/schemas/{name}"}


def _one_or_list(name: str) -> Json:
    return {"oneOf": [_named(name), {"type": "array", "items": _named(name)}]}


def _content(schema: Json) -> Json:
    return {"content": {"application/json": {"schema": schema}}}
