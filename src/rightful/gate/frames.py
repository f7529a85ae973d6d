"""JSON as a frame for rules.

A member is the property `field:KEY`, and an array gives it many values, whose objects have a `gate:index`. For keys
that are data, each member is also a `gate:entry`, with a `gate:key` and a `gate:value`. Only what rules name is built.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from rightful.core.records import Iri, Record, Scalar
from rightful.gate.policy import ARGUMENT
from rightful.graph.frame import Fact, evaluate
from rightful.graph.rules import Rule, spelling

_NODE = "urn:x-rightful:frame:"
_NEGATION = re.compile(r"(?:\bNOT|!)[\s(]*EXISTS\b|\bMINUS\b", re.IGNORECASE)
_TYPE_TEST = re.compile(r"\b(?:isNumeric|DATATYPE)\s*\(", re.IGNORECASE)
_NUMERAL = re.compile(r"\s*[-+]?\.?\d[\d_.,]*(?:[eE][-+]?\d+)?\s*")


class Frame:
    def __init__(self, rules: tuple[Rule, ...], arguments: Mapping[str, Any]) -> None:
        self._rules, text = rules, " ".join(rules)
        self._fields, self._entries = set(re.findall(r"field:([\w-]+)", text)), "gate:entry" in text
        self._records: list[Record] = []
        self._bound: dict[str, Scalar] = {"call": self.add(arguments, {"gate:kind": "call"})}
        names = [spelling(name) for name in arguments]
        self._given = {ARGUMENT + spelling(name) for name, value in arguments.items() if value is not None}
        for name, value in zip(names, arguments.values(), strict=True):
            if isinstance(value, str | int | float) and f"{ARGUMENT}{name}" in text and names.count(name) == 1:
                self._bound[ARGUMENT + name] = _scalar(value)

    def bind(self, variable: str, value: Scalar) -> None:
        self._bound[variable] = value

    def add(self, value: Any, more: Mapping[str, Any]) -> Iri:
        """A node for an object. Anything else becomes the node's `gate:value`."""
        properties = dict(more)
        if isinstance(value, Mapping):
            named = value.keys() if self._entries else self._fields & value.keys()
            members = {key: tuple(self._values(value[key])) for key in sorted(named)}
            properties |= {f"field:{key}": values for key, values in members.items() if key in self._fields}
            if self._entries:
                entries = [self._node({"gate:key": key, "gate:value": values}) for key, values in members.items()]
                properties["gate:entry"] = tuple(entries)
        else:
            properties["gate:value"] = tuple(self._values(value))
        return self._node(properties)

    def _node(self, properties: Mapping[str, Any]) -> Iri:
        self._records.append(Record(Iri(f"{_NODE}{len(self._records)}"), "prov:Entity", properties))
        return self._records[-1].iri

    def _values(self, value: Any, index: int | None = None) -> Iterator[Scalar]:
        if isinstance(value, list):
            for n, each in enumerate(value):
                yield from self._values(each, n)
        elif isinstance(value, Mapping):
            yield self.add(value, {"gate:index": index})
        elif value is not None:
            yield _scalar(value)

    def results(self) -> list[bool | None]:
        """Each rule's answer. It is None if the rule errs, or reads an argument that it cannot judge."""
        used = {name: value for name, value in self._bound.items() if any(name in r.variables for r in self._rules)}
        inputs = {name: Fact(Iri(f"{_NODE}input-{n}"), "prov:value", used[name]) for n, name in enumerate(used)}
        lacking = [any(self._unfit(r, n) for n in r.variables if n.startswith(ARGUMENT)) for r in self._rules]
        answers = evaluate(self._rules, inputs, self._records)
        return [a if isinstance(a, bool) and not lacks else None for a, lacks in zip(answers, lacking, strict=True)]

    def _unfit(self, rule: Rule, name: str) -> bool:
        """A rule may allow for an absent argument, but a list or an object is not absent."""
        if name not in self._bound:
            return name in self._given or name in rule.unguarded
        value = self._bound[name]
        return isinstance(value, str | bool) and _needs_number(rule, name, value)


def _compared(rule: Rule, name: str, operator: str, other: str) -> bool:
    variable = rf"[?$]{name}\b"
    return bool(re.search(rf"{variable}\s*{operator}\s*{other}|{other}\s*{operator}\s*{variable}", rule))


def _needs_number(rule: Rule, name: str, value: str | bool) -> bool:
    """In SPARQL "0" != 0, and a FILTER that errs just matches nothing, so NOT EXISTS would hold."""
    if _compared(rule, name, "[<>!=]=?", "[\"']") or _TYPE_TEST.search(rule):
        return False
    if _compared(rule, name, "[<>!=]=?", r"(?<![\w.:?$])[-+]?\.?\d[\d.]*"):
        return True
    numeric = isinstance(value, bool) or _NUMERAL.fullmatch(value)
    return bool(numeric and _NEGATION.search(rule)) and _compared(rule, name, "[<>]=?", r"[?$]\w+")


def _scalar(value: Any) -> Scalar:
    """SPARQL's integers here have 64 bits."""
    return str(value) if isinstance(value, int) and abs(value) >= 2**63 else value
