"""How many values a JSON Schema admits, at most. A keyword that is not counted can only make them fewer."""

import math
from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote

from rightful.ledger.command import canonical

CEILING = 2**1000
"""A count that stands for any greater one, and for no bound at all."""
_CHARACTERS = 0x110000
_MAX_DEPTH = 32
_TYPES = ("null", "boolean", "integer", "number", "string", "array", "object")


def _product(counts: Iterable[int]) -> int:
    total = 1
    for count in counts:
        total = min(total * count, CEILING)
    return total


def _number(schema: dict[str, Any], key: str) -> float | None:
    value = schema.get(key)
    return value if type(value) is int or (type(value) is float and math.isfinite(value)) else None


def _integers(schema: dict[str, Any]) -> int:
    low, above, high, below = (
        _number(schema, k) for k in ("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum")
    )
    lows = [*([] if low is None else [math.ceil(low)]), *([] if above is None else [math.floor(above) + 1])]
    highs = [*([] if high is None else [math.floor(high)]), *([] if below is None else [math.ceil(below) - 1])]
    return max(0, min(highs) - max(lows) + 1) if lows and highs else CEILING


def _sequences(first: list[int], rest: int, least: float | None, most: float | None) -> int:
    """Those of each allowed length, whose items have these many values."""
    longest = min(math.inf if most is None else most, math.inf if rest else len(first))
    if longest > 10_000:
        return CEILING
    total, count = 0, 1
    for length in range(int(longest) + 1):
        total += count if length >= (least or 0) else 0
        count = _product([count, first[length] if length < len(first) else rest])
    return total


class _Counter:
    def __init__(self, root: Any) -> None:
        self._root = root
        self._referred: dict[str, int] = {}

    def count(self, schema: Any, depth: int = 0) -> int:
        if not isinstance(schema, dict) or depth > _MAX_DEPTH:
            return 0 if schema is False else CEILING
        if isinstance(reference := schema.get("$ref"), str):  # Older drafts ignore whatever stands beside it.
            return self._follow(reference, depth)

        def each(key: str) -> list[int]:
            return [self.count(one, depth + 1) for one in schema[key]] if isinstance(schema.get(key), list) else []

        kinds = schema.get("type", _TYPES)
        kinds = [kind for kind in _TYPES if kind in (kinds if isinstance(kinds, list | tuple) else [kinds])] or _TYPES
        bounds = [CEILING, sum(self._of_type(kind, schema, depth + 1) for kind in kinds), *each("allOf")]
        bounds += [sum(options) for key in ("anyOf", "oneOf") if (options := each(key))]
        bounds += [1] if "const" in schema else []
        bounds += [len(set(map(canonical, schema["enum"])))] if isinstance(schema.get("enum"), list) else []
        return min(bounds)

    def _follow(self, reference: str, depth: int) -> int:
        if reference not in self._referred:
            self._referred[reference], target = CEILING, self._root if reference.startswith("#/") else None
            for part in unquote(reference).split("/")[1:]:
                target = target.get(part.replace("~1", "/").replace("~0", "~")) if isinstance(target, dict) else None
            self._referred[reference] = self.count(target, depth + 1)
        return self._referred[reference]

    def _of_type(self, kind: str, schema: dict[str, Any], depth: int) -> int:
        match kind:
            case "integer":
                return _integers(schema)
            case "string":
                return _sequences([], _CHARACTERS, _number(schema, "minLength"), _number(schema, "maxLength"))
            case "array":
                prefix = schema.get("prefixItems")
                first = [self.count(one, depth) for one in prefix] if isinstance(prefix, list) else []
                rest = self.count(schema.get("items"), depth)
                return _sequences(first, rest, _number(schema, "minItems"), _number(schema, "maxItems"))
            case "object" if schema.get("additionalProperties") is False and not schema.get("patternProperties"):
                properties, required = schema.get("properties", {}), schema.get("required", [])
                if isinstance(properties, dict) and isinstance(required, list):
                    return _product(self.count(one, depth) + (name not in required) for name, one in properties.items())
        return {"null": 1, "boolean": 2}.get(kind, CEILING)


def cardinality(schema: Any) -> int | None:
    """None if the schema sets no bound."""
    count = _Counter(schema).count(schema)
    return count if count < CEILING else None
