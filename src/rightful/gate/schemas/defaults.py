"""Filling in the defaults that a JSON Schema states, so that rules judge the arguments which the tool will see."""

from collections.abc import Mapping
from typing import Any

from rightful.gate.schemas.outlines import Outline


def with_defaults(arguments: Mapping[str, Any], schema: Mapping[str, Any]) -> dict[str, Any]:
    """Copy a call's arguments, with the default of each member that is left out, at any depth."""
    return _filled_object(arguments, Outline.of(schema))


def _filled(value: Any, outline: Outline) -> Any:
    if isinstance(value, dict):
        return _filled_object(value, outline)
    if isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        items = outline.item()
        return [_filled(item, items) for item in value]
    return value


def _filled_object(members: Mapping[str, Any], outline: Outline) -> dict[str, Any]:
    filled = dict(members)
    for name, member in members.items():
        if isinstance(member, dict | list):
            filled[name] = _filled(member, outline.member(name))
    for name, default in outline.defaults.items():
        filled.setdefault(name, default)
    return filled
