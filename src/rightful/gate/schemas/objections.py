"""Telling an agent what to send in place of arguments that break a schema. No value of an argument is repeated."""

import json
from collections.abc import Collection, Iterable, Mapping
from itertools import islice
from typing import Any

from rightful.core.redaction import redacted
from rightful.gate.expressions.display import clip, one_line
from rightful.gate.schemas.outlines import JSON_TYPES, json_type_of

_MAX_SENTENCES = 5
_MAX_SENTENCE_LENGTH = 400
_MAX_NAME_LENGTH = 80

TYPES_IN_WORDS = {
    "array": "a list",
    "boolean": "a boolean",
    "integer": "a whole number",
    "null": "null",
    "number": "a number",
    "object": "an object",
    "string": "a text",
}
_BOUNDS_IN_WORDS = {
    "minimum": "be at least {}",
    "maximum": "be at most {}",
    "exclusiveMinimum": "be more than {}",
    "exclusiveMaximum": "be less than {}",
    "multipleOf": "be a multiple of {}",
    "minLength": "have a length of at least {}",
    "maxLength": "have a length of at most {}",
    "minItems": "have a length of at least {}",
    "maxItems": "have a length of at most {}",
    "pattern": "match the pattern {}",
    "uniqueItems": "hold no item twice",
}


def objection_from(sentences: Iterable[str]) -> str | None:
    """Join the first few sentences on a call's arguments, or return None if there are none."""
    distinct = dict.fromkeys(islice(sentences, _MAX_SENTENCES))
    return " ".join(clip(one_line(sentence), _MAX_SENTENCE_LENGTH) for sentence in distinct) or None


def place_of(path: Iterable[str | int]) -> str:
    """Name a place in the arguments, as in `items[0].price`. An agent may have put a credential in a member's name."""
    place = ""
    for step in path:
        if isinstance(step, int):
            place += f"[{step}]"
        else:
            place += f".{clip(redacted(step), _MAX_NAME_LENGTH)}"
    return place.removeprefix(".")


def missing(place: str) -> str:
    """Say that an argument is missing."""
    return f"The argument {place} is missing."


def unknown(place: str, names: Collection[str]) -> str:
    """Say that there is no such argument, and which there are."""
    if not names:
        return f"There is no argument {place}. Leave it out."
    return f"There is no argument {place}. Send only {', '.join(names)}."


def broken(place: str, *, keyword: str | None, schema: Any, value: Any) -> str:
    """Say what a value must be, which breaks one keyword of its schema."""
    subject = f"The argument {place}" if place else "The arguments"
    if keyword is None:
        return f"{subject} must be left out."
    if keyword in _BOUNDS_IN_WORDS:
        return f"{subject} must {_BOUNDS_IN_WORDS[keyword].format(schema[keyword])}."
    expected = _expected(schema)
    if keyword == "type" and expected:
        return f"{subject} must be {expected}, not {TYPES_IN_WORDS[json_type_of(value)]}."
    if keyword in ("enum", "const", "anyOf") and expected and place:
        return f"{subject} must be {expected}."
    return f"{subject} must fit the JSON Schema {_as_text({keyword: schema[keyword]})}."


def _expected(schema: Any) -> str | None:
    """Put a schema's choices or types into words, if it has any."""
    if not isinstance(schema, Mapping):
        return None
    if "const" in schema:
        return _as_text(schema["const"])
    if isinstance(schema.get("enum"), list):
        return f"one of {', '.join(map(_as_text, schema['enum']))}"
    if isinstance(schema.get("anyOf"), list):
        options = [_expected(option) for option in schema["anyOf"]]
        return " or ".join(dict.fromkeys(filter(None, options))) if all(options) else None
    names = schema["type"] if isinstance(schema.get("type"), list) else [schema.get("type")]
    return " or ".join(TYPES_IN_WORDS[name] for name in names if name in JSON_TYPES) or None


def _as_text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
