"""JSON as a frame for rules.

A member is the property `field:KEY`, and an array gives it many values, whose objects have a `gate:index`. For keys
that are data, each member is also a `gate:entry`, with a `gate:key` and a `gate:value`. Only what rules name is built.
"""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from rightful.core.iris import Iri
from rightful.core.records import Record, Scalar
from rightful.graph.sparql.frame import Fact, evaluate
from rightful.graph.sparql.rules import Rule, blanked, variable_name

ARGUMENT = "arg_"
"""What the variable of an argument starts with."""
_NODE = "urn:x-rightful:frame:"
_TYPE_TEST = re.compile(r"\b(?:isNumeric|DATATYPE)\s*\(\s*[?$](\w+)", re.IGNORECASE)
_NUMBER = r"(?<![\w.:?$])[-+]?\.?\d[\d.]*(?:[eE][-+]?\d+)?"
_EQUATED = re.compile(
    rf"[?$](\w+)(?=\s*(?:!?=|(?:NOT\s+)?\bIN\s*\()\s*{_NUMBER})|{_NUMBER}\s*!?=\s*[?$](\w+)", re.IGNORECASE
)
_NUMERAL = re.compile(r"-?(?:0|[1-9]\d{0,17})(?:\.\d+)?", re.ASCII)
_EXTREME = re.compile(r"(?<![\w?$:-])(?:MIN|MAX)\s*\(\s*([?$]\w+)\s*\)", re.IGNORECASE)
_TWO_EQUATED = re.compile(r"(?<=[(,&|])\s*([?$]\w+)\s*!?=\s*([?$]\w+)\s*(?=[),&|])")


class _Rules(NamedTuple):
    """Some rules, with what they name between them."""

    written: tuple[Rule, ...]
    typed: tuple[Rule, ...]
    variables: frozenset[str]
    fields: frozenset[str]
    entries: bool


@lru_cache(maxsize=1024)
def _prepared(rules: tuple[Rule, ...]) -> _Rules:
    text, variables = " ".join(rules), frozenset(name for rule in rules for name in rule.variables)
    fields = frozenset(name for rule in rules for name in rule.fields)
    return _Rules(rules, tuple(map(_typed, rules)), variables, fields, "gate:entry" in text)


class Frame:
    def __init__(self, rules: tuple[Rule, ...], arguments: Mapping[str, Any]) -> None:
        self._rules = _prepared(rules)
        self._fields, self._entries = self._rules.fields, self._rules.entries
        self._records: list[Record] = []
        self._bound: dict[str, Scalar] = {"call": self.add(arguments, {"gate:kind": "call"})}
        names = [variable_name(name) for name in arguments]
        self._given = {ARGUMENT + variable_name(name) for name, value in arguments.items() if value is not None}
        for name, value in zip(names, arguments.values(), strict=True):
            if isinstance(value, str | int | float) and names.count(name) == 1:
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
        self._records.append(Record.of(Iri(f"{_NODE}{len(self._records)}"), "prov:Entity", properties))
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
        used = {name: value for name, value in self._bound.items() if name in self._rules.variables}
        inputs = {name: Fact(Iri(f"{_NODE}input-{n}"), "prov:value", used[name]) for n, name in enumerate(used)}
        unbound = [name for name in self._rules.variables if name.startswith(ARGUMENT) and name not in self._bound]
        lacking = [unbound and any(self._unfit(rule, name) for name in unbound) for rule in self._rules.written]
        answers = evaluate(self._rules.typed, inputs, self._records, strict=True)
        for n, rule in enumerate(self._rules.written):
            if answers[n] is True and rule.has_pattern and _fails_as_numbers(rule, inputs, self._records):
                answers[n] = None
        return [a if isinstance(a, bool) and not lacks else None for a, lacks in zip(answers, lacking, strict=True)]

    def _unfit(self, rule: Rule, name: str) -> bool:
        """A rule may allow for an absent argument, but a list or an object is not absent."""
        return name in rule.variables and (name in self._given or name in rule.unguarded)


def _fails_as_numbers(rule: Rule, inputs: Mapping[str, Fact], records: list[Record]) -> bool:
    """A triple matches terms, in which 900 is neither "900" nor 900.0. A rule must not hold for that reason alone."""
    changed = []

    def number(value: Any) -> Any:
        if type(value) is tuple:
            return tuple(map(number, value))
        if type(value) is str and _NUMERAL.fullmatch(value) and not re.search(f"[\"']{re.escape(value)}[\"']", rule):
            changed.append(value := float(value) if "." in value else int(value))
        if type(value) is float and value.is_integer() and abs(value) < 2**53:
            changed.append(value := int(value))
        return value

    given = {name: fact._replace(value=number(fact.value)) for name, fact in inputs.items()}
    shown = [each.with_properties({k: number(v) for k, v in each.properties.items()}) for each in records]
    return bool(changed) and evaluate((_typed(rule),), given, shown, strict=True) == [False]


@lru_cache(maxsize=1024)
def _typed(rule: Rule) -> Rule:
    """In SPARQL "0" != 0 is just true. Here it errs, unless the rule shows that it expects text there as well.

    So does the least or the greatest of a mix of numbers and text.
    """
    code = blanked(rule)
    either = set(_TYPE_TEST.findall(code))
    for name in rule.variables:
        if re.search(
            rf"""[?$]{name}\s*(?:!?=|(?i:NOT\s+)?(?i:IN)\s*\([^()]*)\s*["']|["']\s*!?=\s*[?$]{name}\b""", rule
        ):
            either.add(name)
    edits = [(m.end(), m.end(), " * 1") for m in _EQUATED.finditer(code) if (m[1] or m[2]) not in either]
    for match in _TWO_EQUATED.finditer(code):
        a, b = match.groups()
        if not either & {a[1:], b[1:]}:
            alike = f"isNumeric({a}) != isNumeric({b}) && COALESCE(xsd:double({a}) = xsd:double({b}), false)"
            edits.append((*match.span(), f"IF({alike}, ?_unknown, {match[0]})"))
    for match in _EXTREME.finditer(code):
        numeric = f"IF(isNumeric({match[1]}), 1, 0)"
        edits.append((*match.span(), f'IF(SUM({numeric}) IN (0, COUNT({match[1]})), {match[0]}, ABS(""))'))
    text = str(rule)
    for start, end, new in sorted(edits, reverse=True):
        text = text[:start] + new + text[end:]
    return Rule(text)


def _scalar(value: Any) -> Scalar:
    """SPARQL's integers here have 64 bits."""
    return str(value) if isinstance(value, int) and abs(value) >= 2**63 else value
