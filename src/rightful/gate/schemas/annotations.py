"""A Python annotation as the JSON Schema of the value that the gate reads. What it cannot tell admits anything.

pydantic's own reading will not do: it runs a model's validators a second time, and either takes "900" for a number or
refuses a tuple for a list.
"""

import sys
from collections import abc
from decimal import Decimal
from enum import Enum, Flag
from types import NoneType, SimpleNamespace, UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    NotRequired,
    Required,
    TypeAlias,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

from rightful.core.errors import BadInput
from rightful.gate.values import as_json

Schema: TypeAlias = dict[str, Any]

_MAX_DEPTH = 6
"""An annotation may refer to itself, so it is followed only this far."""
_JSON_TYPES = {str: "string", int: "integer", float: "number", Decimal: "number", bool: "boolean", NoneType: "null"}
_LISTS = (list, set, frozenset, abc.Set, abc.MutableSet, abc.MutableSequence)
_OBJECTS = (dict, abc.Mapping, abc.MutableMapping)
_BOUNDS = {
    "gt": ["exclusiveMinimum"],
    "ge": ["minimum"],
    "lt": ["exclusiveMaximum"],
    "le": ["maximum"],
    "min_length": ["minLength", "minItems"],
    "max_length": ["maxLength", "maxItems"],
}
"""The keywords for each attribute by which pydantic and annotated-types state a bound."""


def resolved(annotation: Any, names: dict[str, Any]) -> Any:
    """Give an annotation with its texts worked out among a module's names, or `Any` if they cannot be."""
    holder = SimpleNamespace(__annotations__={"value": annotation})
    try:
        return get_type_hints(holder, names, include_extras=True)["value"]
    except Exception:
        # The text is any Python, and often names what is imported only for a type checker.
        return Any


def schema_of(annotation: Any, depth: int = 0) -> Schema:
    """Give the schema of the values that fit an annotation, once they are JSON."""
    if depth > _MAX_DEPTH:
        return {}
    origin = get_origin(annotation) or annotation
    parts = get_args(annotation)
    if origin is Annotated and parts:
        return schema_of(parts[0], depth) | _bounds_in(parts[1:])
    if origin in (Required, NotRequired) and parts:
        return schema_of(parts[0], depth)
    if origin is Literal:
        return _one_of(parts)
    if origin in (Union, UnionType) and parts:
        options = [schema_of(part, depth) for part in parts]
        return {"anyOf": options} if all(options) else {}
    # These are `NewType`, and an alias that the `type` statement made.
    for attribute in ("__supertype__", "__value__"):
        if not isinstance(origin, type) and hasattr(origin, attribute):
            return schema_of(getattr(origin, attribute), depth + 1)
    if not isinstance(origin, type):
        return {}
    return _schema_of_class(origin, parts, depth + 1)


def _schema_of_class(cls: type, parts: tuple[Any, ...], depth: int) -> Schema:
    if cls in _JSON_TYPES:
        return {"type": _JSON_TYPES[cls]}
    if issubclass(cls, Enum) and not issubclass(cls, Flag):
        return _one_of(list(cls))
    if issubclass(cls, dict) and hasattr(cls, "__required_keys__"):
        return _typed_dict(cls, depth)
    schemas = [schema_of(part, depth) for part in parts]
    if cls in _OBJECTS:
        return {"type": "object", "additionalProperties": schemas[-1] if schemas else {}}
    if cls is tuple and parts and parts[-1] is not ...:
        return {"type": "array", "prefixItems": schemas, "minItems": len(parts), "maxItems": len(parts)}
    items = schemas[0] if schemas else {}
    if cls in (*_LISTS, tuple):
        return {"type": "array", "items": items}
    if cls is abc.Sequence:
        # A text is a sequence of texts.
        admits_text = items.get("type", "string") == "string"
        return {"type": ["array", "string"] if admits_text else "array", "items": items}
    return {}


def _one_of(values: abc.Sequence[Any]) -> Schema:
    try:
        return {"enum": as_json(values, "a choice")} if values else {}
    except BadInput:
        return {}


def _typed_dict(cls: Any, depth: int) -> Schema:
    names = getattr(sys.modules.get(cls.__module__), "__dict__", {})
    hints = {name: resolved(annotation, names) for name, annotation in cls.__annotations__.items()}
    # `__required_keys__` is wrong of a `NotRequired` that was written as text.
    required = [name for name, hint in hints.items() if name in cls.__required_keys__ and _may_be_required(hint)]
    properties = {name: schema_of(hint, depth) for name, hint in hints.items()}
    return {"type": "object", "properties": properties, "required": required}


def _may_be_required(hint: Any) -> bool:
    if get_origin(hint) is Annotated:
        return _may_be_required(get_args(hint)[0])
    return hint is not Any and get_origin(hint) is not NotRequired


def _bounds_in(metadata: abc.Iterable[Any]) -> Schema:
    """Read the bounds in an `Annotated`, such as `Field(gt=0)` or `MaxLen(5)`."""
    bounds: Schema = {}
    for note in metadata:
        if isinstance(getattr(note, "metadata", None), list):
            bounds |= _bounds_in(note.metadata)
        for attribute, keywords in _BOUNDS.items():
            bound = getattr(note, attribute, None)
            if isinstance(bound, Decimal):
                bound = float(bound)
            if isinstance(bound, int | float):
                bounds |= dict.fromkeys(keywords, bound)
    return bounds
