"""How many values a JSON Schema admits, at most.

The count is never too low: a keyword that is not counted can only make the values fewer.
"""

import math
from collections.abc import Iterable
from typing import Any, TypeAlias
from urllib.parse import unquote

from rightful.ledger.command import canonical

CEILING = 2**1000
"""A count that stands for any greater one, and for no bound at all."""
_CHARACTERS = 0x110000
_MAX_DEPTH = 32
_MAX_LENGTH = 10_000
_TYPES = ("null", "boolean", "integer", "number", "string", "array", "object")

_Schema: TypeAlias = dict[str, Any]


def cardinality(schema: Any) -> int | None:
    """Count the values that a schema admits, or return None if it sets no bound."""
    count = _Counter(schema).count(schema)
    if count >= CEILING:
        return None
    return count


class _Counter:
    """Counts the parts of one schema, following each of its references once."""

    def __init__(self, root: Any) -> None:
        self._root = root
        self._count_by_reference: dict[str, int] = {}

    def count(self, schema: Any, depth: int = 0) -> int:
        """Return the lowest of the bounds that a schema's keywords set."""
        if schema is False:
            return 0
        if not isinstance(schema, dict) or depth > _MAX_DEPTH:
            return CEILING
        reference = schema.get("$ref")
        if isinstance(reference, str):
            return self._follow(reference, depth)  # Older drafts ignore whatever stands beside it.

        of_types = sum(self._count_type(name, schema, depth + 1) for name in _types_of(schema))
        bounds = [CEILING, of_types]
        bounds += self._count_list(schema.get("allOf"), depth + 1)
        for keyword in ("anyOf", "oneOf"):
            if alternatives := self._count_list(schema.get(keyword), depth + 1):
                bounds.append(sum(alternatives))
        if "const" in schema:
            bounds.append(1)
        if isinstance(schema.get("enum"), list):
            bounds.append(len({canonical(value) for value in schema["enum"]}))
        return min(bounds)

    def _count_list(self, schemas: Any, depth: int) -> list[int]:
        if not isinstance(schemas, list):
            return []
        return [self.count(schema, depth) for schema in schemas]

    def _follow(self, reference: str, depth: int) -> int:
        if reference not in self._count_by_reference:
            # If the count comes back to this reference, the schema is recursive and has no bound.
            self._count_by_reference[reference] = CEILING
            self._count_by_reference[reference] = self.count(self._resolve(reference), depth + 1)
        return self._count_by_reference[reference]

    def _resolve(self, reference: str) -> Any:
        """Return what a JSON Pointer into the root refers to, or None. No other file is read."""
        if not reference.startswith("#/"):
            return None
        target = self._root
        for part in unquote(reference).split("/")[1:]:
            if not isinstance(target, dict):
                return None
            target = target.get(part.replace("~1", "/").replace("~0", "~"))
        return target

    def _count_type(self, name: str, schema: _Schema, depth: int) -> int:
        match name:
            case "null":
                return 1
            case "boolean":
                return 2
            case "integer":
                return _count_integers(schema)
            case "string":
                return _count_sequences(
                    first=[], rest=_CHARACTERS, least=_number(schema, "minLength"), most=_number(schema, "maxLength")
                )
            case "array":
                return _count_sequences(
                    first=self._count_list(schema.get("prefixItems"), depth),
                    rest=self.count(schema.get("items"), depth),
                    least=_number(schema, "minItems"),
                    most=_number(schema, "maxItems"),
                )
            case "object":
                return self._count_objects(schema, depth)
        return CEILING

    def _count_objects(self, schema: _Schema, depth: int) -> int:
        closed = schema.get("additionalProperties") is False and not schema.get("patternProperties")
        properties = schema.get("properties", {})
        required = schema.get("required", [])
        if not (closed and isinstance(properties, dict) and isinstance(required, list)):
            return CEILING
        counts = []
        for name, member in properties.items():
            count = self.count(member, depth)
            if name not in required:
                count += 1  # It may also be absent.
            counts.append(count)
        return _product(counts)


def _types_of(schema: _Schema) -> list[str]:
    """List the types that a schema names, or all of them if it names none that is known."""
    named = schema.get("type")
    if not isinstance(named, list | tuple):
        named = [named]
    return [name for name in _TYPES if name in named] or list(_TYPES)


def _number(schema: _Schema, keyword: str) -> float | None:
    """Return a keyword's value if it is a finite number. A boolean is none."""
    value = schema.get(keyword)
    if type(value) is int or (type(value) is float and math.isfinite(value)):
        return value
    return None


def _count_integers(schema: _Schema) -> int:
    lows = []
    highs = []
    for keyword in ("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum"):
        bound = _number(schema, keyword)
        if bound is None:
            continue
        match keyword:
            case "minimum":
                lows.append(math.ceil(bound))
            case "exclusiveMinimum":
                lows.append(math.floor(bound) + 1)
            case "maximum":
                highs.append(math.floor(bound))
            case "exclusiveMaximum":
                highs.append(math.ceil(bound) - 1)
    if not lows or not highs:
        return CEILING
    return max(0, min(highs) - max(lows) + 1)


def _count_sequences(*, first: list[int], rest: int, least: float | None, most: float | None) -> int:
    """Count the sequences of `least` to `most` items.

    `first` says how many values each of the first items may take, and `rest` how many any later item may.
    """
    longest = math.inf if most is None else most
    if not rest:
        longest = min(longest, len(first))
    if longest > _MAX_LENGTH:
        return CEILING
    total = 0
    of_this_length = 1
    for length in range(int(longest) + 1):
        if length >= (least or 0):
            total += of_this_length
        next_item = first[length] if length < len(first) else rest
        of_this_length = _product([of_this_length, next_item])
    return total


def _product(counts: Iterable[int]) -> int:
    total = 1
    for count in counts:
        total = min(total * count, CEILING)
    return total
