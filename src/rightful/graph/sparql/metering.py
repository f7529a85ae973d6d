"""Watching a rule's graph patterns as they run: how many steps they take, and which of their filters err.

Oxigraph cannot be interrupted, but it can be starved. Each match of a triple, each joined row and each filter calls
a function that counts, and past the limit no triple matches any more. The count depends on no clock.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import count, groupby
from typing import Any, NamedTuple

import pyoxigraph as ox

MAX_STEPS = 500_000

_STEP, _VERDICT = ox.NamedNode("urn:x-rightful:step"), ox.NamedNode("urn:x-rightful:verdict")
_YES, _NO = ox.Literal(True), ox.Literal(False)
_NAME = r"[\w-]*:(?:[.:]*[\w%-])*"
_KEYWORDS = ("FILTER", "HAVING", "BIND", "VALUES", "OPTIONAL", "MINUS", "UNION", "GRAPH", "LATERAL")
_TOKEN = re.compile(
    rf"""(\s*)((?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')(?:\s*@[\w-]+|\s*\^\^\s*{_NAME})?|[?$]\w+"""
    rf"|[-+]?\d*\.?\d+(?:e[-+]?\d+)?|{_NAME}|{'|'.join(_KEYWORDS)}|SELECT|\w+|\S)",
    re.IGNORECASE,
)
_CLOSING = {"(": ")", "[": "]", "{": "}"}


class _Item(NamedTuple):
    """A token and the space before it. If it opens a bracket, `inside` is all up to the closing one."""

    space: str
    text: str
    inside: list["_Item"]


def _items(tokens: Iterator[re.Match[str]]) -> list[_Item]:
    items = []
    for token in tokens:
        if token[2] in _CLOSING.values():
            break
        items.append(_Item(token[1], token[2], _items(tokens) if token[2] in _CLOSING else []))
    return items


def _split(items: list[_Item], mark: str) -> list[list[_Item]]:
    return [list(part) for is_mark, part in groupby(items, lambda item: item.text == mark) if not is_mark]


def metered(expression: str, n: int) -> str:
    """The expression of the rule at position `n`, with the calls that a `Meter` answers."""
    return _Rewriting(n).write(_items(_TOKEN.finditer(expression)))


class _Rewriting:
    def __init__(self, n: int) -> None:
        self._n, self._fresh = n, count()

    def write(self, items: list[_Item], *, pattern: bool = False) -> str:
        """An expression, a sub-select or, with `pattern`, the inside of a group."""
        text, rest, triples = "", items[::-1], []
        while rest:
            word = (item := rest.pop()).text.upper()
            if pattern and word != "{" and word not in _KEYWORDS:
                triples.append(item)
                continue
            text, triples, clause = text + self._triples(triples), [], [item]
            ends = ("(", "{") if word in ("FILTER", "HAVING", "BIND") else ("{",)
            while rest and (
                (word in _KEYWORDS and clause[-1].text not in ends) or (pattern and rest[-1].text.upper() == "UNION")
            ):
                clause.append(rest.pop())
                word = "UNION" if clause[-1].text.upper() == "UNION" else word
            if word in ("FILTER", "HAVING"):
                outcome = f"COALESCE(IF({self.write(clause[1:])}, 1, 0), 2)"
                text += f" {word}({_VERDICT}({self._n}, {next(self._fresh)}, {outcome})) "
            elif word == "VALUES":
                text += self._leaf(_plain(clause)) if pattern else _plain(clause)
            else:
                text += "".join(map(self._item, clause)) + (self._joined() if pattern and word != "BIND" else "")
        return text + self._triples(triples)

    def _item(self, item: _Item) -> str:
        pattern = item.text == "{" and not (item.inside and item.inside[0].text.upper() == "SELECT")
        return item.space + item.text + self.write(item.inside, pattern=pattern) + _CLOSING.get(item.text, "")

    def _joined(self) -> str:
        return f" BIND({_STEP}({self._n}) AS ?_step{self._n}_{next(self._fresh)}) "

    def _leaf(self, text: str) -> str:
        return f" {{ {text} FILTER({_STEP}({self._n})) }}{self._joined()}"

    def _triples(self, items: list[_Item]) -> str:
        text = ""
        for first, *properties in _split(items, "."):
            subject = self._node(first)
            text += self._properties(subject, first.inside if first.text == "[" else [])
            text += self._properties(subject, properties)
        return text

    def _properties(self, subject: str, items: list[_Item]) -> str:
        text = ""
        for part in _split(items, ";"):
            (*verb, first), *others = _split(part, ",")
            for *before, item in ([first], *others):
                value = self._node(item)
                text += self._leaf(f"{subject} {_plain(verb + before)} {value}")
                text += self._properties(value, item.inside if item.text == "[" else [])
        return text

    def _node(self, item: _Item) -> str:
        """A blank node cannot be shared between groups, so a variable stands for it."""
        if item.text == "[":
            return f"?_node{self._n}_{next(self._fresh)}"
        return f"?_node{self._n}_x{item.text.encode().hex()}" if item.text.startswith("_:") else _plain([item])


def _plain(items: list[_Item]) -> str:
    return "".join(item.space + item.text + _plain(item.inside) + _CLOSING.get(item.text, "") for item in items)


class Meter:
    """A filter is known by its place in its rule. One that errs is false, unless it is among those `assumed`."""

    def __init__(self, limit: int | None = None) -> None:
        self.limit = MAX_STEPS if limit is None else limit
        self.steps: Counter[str] = Counter()
        self.erred: defaultdict[str, set[str]] = defaultdict(set)
        self.assumed: frozenset[str] = frozenset()

    def functions(self) -> dict[ox.NamedNode, Any]:
        return {_STEP: self._step, _VERDICT: self._verdict}

    def spent(self, n: int) -> bool:
        return self.steps[str(n)] > self.limit

    def _step(self, rule: ox.Literal) -> ox.Literal:
        steps = self.steps[rule.value] = self.steps[rule.value] + 1
        return _YES if steps <= self.limit else _NO

    def _verdict(self, rule: ox.Literal, place: ox.Literal, outcome: ox.Literal) -> ox.Literal:
        if self._step(rule) is _NO:
            return _NO
        if outcome.value == "2":
            self.erred[rule.value].add(place.value)
            return _YES if place.value in self.assumed else _NO
        return _YES if outcome.value == "1" else _NO
