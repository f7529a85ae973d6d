"""A call's arguments as rules read them: with the values that the tool gets, under the names that the model sends."""

import inspect
from collections.abc import Callable, Collection, Mapping
from functools import lru_cache
from typing import Any

from rightful.gate.schemas.annotations import resolved
from rightful.gate.schemas.callables import names_around
from rightful.gate.schemas.converters import Converter, alias_of, field_of
from rightful.gate.values import is_pydantic

Convert = Callable[[Mapping[str, Any]], Mapping[str, Any]]
"""Turns the arguments that a model sent into those that rules read, or raises `Unfit`."""


def converted_for(function: Callable[..., Any], schema: Mapping[str, Any]) -> Convert:
    """Give the conversion that a framework will make for a function, whose parameters a model knows by a schema."""

    def convert(sent: Mapping[str, Any]) -> Mapping[str, Any]:
        converter = _converter_of(function, frozenset(schema.get("properties", ())))
        _, values = converter.convert((), sent)
        return as_sent(values, converter.fields, sent=sent)

    return convert


@lru_cache(maxsize=1024)
def _converter_of(function: Callable[..., Any], shown: frozenset[str]) -> Converter:
    """Take the parameters that the model is shown. The others, such as a context, are the framework's to fill."""
    names = names_around(function)
    parameters = []
    for name, parameter in inspect.signature(function).parameters.items():
        field = field_of(parameter.replace(annotation=resolved(parameter.annotation, names)))
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            # OpenAI's SDK shows these as one list and one object.
            parameter = inspect.Parameter(name, parameter.KEYWORD_ONLY, default=None)
        if name in shown or alias_of(name, field) in shown:
            parameters.append(parameter.replace(kind=parameter.KEYWORD_ONLY))
    return Converter(function, parameters)


def as_sent(values: Mapping[str, Any], fields: Mapping[str, Any], *, sent: Collection[str]) -> dict[str, Any]:
    """Name validated values by their fields' aliases, at any depth. `sent` has the names that the model gave.

    A default that is new each time, such as an id or the time, is left out. With it no two calls would be the same,
    and nobody could confirm one.
    """
    members = {}
    for name, value in values.items():
        field = fields.get(name)
        alias = alias_of(name, field)
        if name in sent or alias in sent or not _is_new_each_time(field, value):
            members[alias] = with_aliases(value)
    return members


def with_aliases(value: Any) -> Any:
    """Do as `as_sent` does to each pydantic model in a value."""
    if isinstance(value, dict):
        return {key: with_aliases(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [with_aliases(item) for item in value]
    if not (is_pydantic(value) and hasattr(type(value), "model_fields")):
        return value
    if value.__pydantic_root_model__:
        return with_aliases(value.root)
    return as_sent(dict(iter(value)), type(value).model_fields, sent=value.model_fields_set)


def _is_new_each_time(field: Any, value: Any) -> bool:
    factory = getattr(field, "default_factory", None)
    if factory is None or getattr(field, "default_factory_takes_validated_data", False):
        return False
    return bool(with_aliases(factory()) != with_aliases(value))
