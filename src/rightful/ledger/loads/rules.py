"""The one way in which a rule reads the loads in force. It serves a purpose's `Rule` and the gate's `Ask`.

A `Rule` reads loads if it has `other_prefixes`. Give such a rule to this module, in place of `Rule.check` and
`frame.evaluate`:

    check_form(rule, inputs=names)                              # On reading the file. It needs no store.
    LoadRule(rule, Knowledge(view), inputs=names)               # On meeting a store. It checks the terms too.

    knowledge = Knowledge(transaction)                          # In a decision, before the first record is minted.
    reading = LoadRule(rule, knowledge, inputs=names)           # This is cached, so make it anew each time.
    answer = reading.answer({"temp_c": 9.4}, own=frame.triples(records))
    grounds = rest_on(transaction, answer.graphs)

`names` are the variables that the caller gives values to, without the `?`; more than the rule has do no harm. The
first two lines raise ValueError, with a message for the rule's author. So may `LoadRule` in a decision, if the loads
have changed since: the rule then errs, as it does when `answer.value` is None.

Patterns match the loads and the `own` triples together. Each must be reachable from an input or a constant, unless its
property is Rightful's and in no load. docs/gate/ask.md says what a pattern may hold, and how it differs from SPARQL.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import pyoxigraph as ox

from rightful.core.errors import suggest_if_close
from rightful.core.records import Scalar
from rightful.core.vocabulary import KNOWN_PREFIXES, PREFIXES, XSD
from rightful.graph.sparql.lookups import terms
from rightful.graph.sparql.lookups.ask import Ask
from rightful.graph.sparql.lookups.parser import Parsed, parse
from rightful.graph.sparql.lookups.patterns import TYPE, only_asks_for_presence
from rightful.graph.sparql.lookups.planner import plan
from rightful.graph.sparql.lookups.solver import solve
from rightful.graph.sparql.lookups.sources import SmallGraph, Source, Statement
from rightful.graph.sparql.rules import Rule
from rightful.graph.sparql.values import python_value, term_of
from rightful.ledger.loads.gaps import Interest, label_of
from rightful.ledger.loads.knowledge import Knowledge, LoadedGraph

_OURS = tuple(f"<{namespace}" for namespace in PREFIXES.values())
_ANY_NAMESPACE = "urn:x-rightful:prefix:"
_LINES_FOR_A_SUGGESTION = 500


class Unfit(ValueError):
    """A rule that the loads in force cannot answer.

    Attributes:
        problem: Why, as a clause with no full stop. Unlike the advice after it, it shows no term of any load.
    """

    def __init__(self, problem: str, advice: str = "") -> None:
        super().__init__(f"{problem}.{advice}")
        self.problem = problem


class Answer(NamedTuple):
    """What came of a rule.

    Attributes:
        value: Its value, or None if that cannot be worked out.
        problem: Why it cannot, as a clause with no full stop. It shows no triple of any load.
        graphs: The loads that the value rests on, for what they hold or for what they lack.
        triples: The loads' triples that its patterns read.
        steps: How many steps it took, of `metering.MAX_STEPS`.
    """

    value: Scalar | None
    problem: str | None = None
    graphs: Sequence[LoadedGraph] = ()
    triples: Sequence[Statement] = ()
    steps: int = 0


def check_form(rule: Rule | Ask, *, inputs: Collection[str]) -> Parsed:
    """Raise ValueError for a rule that no loads could make right. Return its parts, with made-up namespaces."""
    rule.check_limits()
    known = KNOWN_PREFIXES | _declared_by(rule)
    parsed = parse(rule.sparql, lambda prefix: known.get(prefix, f"{_ANY_NAMESPACE}{prefix}:"))
    plan(parsed.rule, inputs=_variables(inputs), can_list=lambda iri: _is_own(rule, iri))
    return parsed


class LoadRule:
    """A rule, as the loads in force give it meaning.

    Args:
        rule: The rule.
        knowledge: The loads.
        inputs: The names of the variables that will be given values.
        names: The only loads to read, all of which must be in force. By default, any may be read.
        prefixes: Namespaces that are declared beside the rule. They come before those of the loads.

    Raises:
        Unfit: The rule names a prefix or a term that no load has.
        ValueError: It is malformed, or has a pattern that no lookup leads to.
    """

    def __init__(
        self,
        rule: Rule | Ask,
        knowledge: Knowledge,
        *,
        inputs: Collection[str],
        names: Collection[str] = (),
        prefixes: Mapping[str, str] | None = None,
    ) -> None:
        self._loads = _Loads(knowledge, names)
        declared = {**(prefixes or {}), **_declared_by(rule)}
        self._inputs = rule.variables.intersection(inputs)
        key = (_Reading, type(rule), rule, self._inputs, self._loads.identity, tuple(declared.items()))
        self._reading = knowledge.view.cache.get(
            key, lambda _: _Reading(rule, self._loads, inputs=self._inputs, declared=declared)
        )

    @property
    def parsed(self) -> Parsed:
        """The rule's parts."""
        return self._reading.parsed

    @property
    def graphs(self) -> list[LoadedGraph]:
        """The loads that could have a triple which it looks for."""
        return [graph for graph in self._loads.in_force if graph.record.iri in self._reading.bearing]

    def gap(self) -> str | None:
        """Say why triples that it looks for may be missing, if they may."""
        return self._reading.gap(self._loads)

    def answer(self, values: Mapping[str, Scalar], own: Iterable[ox.Quad] = (), *, wanted: str | None = None) -> Answer:
        """Work the rule out. It errs if any of its inputs has no value, since that would match everything.

        Args:
            values: The value of each input.
            own: Triples that the patterns may match besides those of the loads.
            wanted: For a rule that is one pattern, a variable whose only value is to be the answer. If it has none,
                the answer has neither a value nor a problem. If it has several, the rule errs.

        Raises:
            Damaged: A part of a load is missing, or is not as it was written.
        """
        for name in sorted(self._inputs.difference(values)):
            return Answer(None, f"?{name} has no value")
        given = {f"?{name}": _term_of(values[name]) for name in self._inputs}
        sources: list[Source] = [SmallGraph(own), *self._loads.in_force]
        solution = solve(
            self._reading.planned,
            inputs=given,
            sources=sources,
            listed=self._reading.listed,
            wanted=wanted and f"?{wanted}",
        )

        givers = {source for source, _ in solution.read}
        if wanted or not (solution.term == terms.TRUE and self._reading.only_asks_for_presence):
            if gap := self.gap():
                return Answer(None, gap, graphs=self.graphs, steps=solution.steps)
            givers.update(self.graphs)
        value = _value_of(solution.term)
        problem = solution.problem
        if value is None and solution.term:
            problem = "it gives no usable value"
        return Answer(
            value=value,
            problem=problem,
            graphs=[graph for graph in self._loads.in_force if graph in givers],
            triples=list(dict.fromkeys(triple for source, triple in solution.read if source is not sources[0])),
            steps=solution.steps,
        )


class _Loads:
    """The loads that one rule may read."""

    def __init__(self, knowledge: Knowledge, names: Collection[str]) -> None:
        self.in_force = [graph for graph in knowledge.in_force if not names or graph.record.name in names]
        self.retracted = [graph for graph in knowledge.retracted if not names or graph.record.name in names]
        self.has_erased = knowledge.has_erased and not names
        for name in sorted(set(names).difference(graph.record.name for graph in self.in_force)):
            hint = suggest_if_close(name, [graph.record.name for graph in knowledge.in_force])
            raise self.lacking(f"no load named {name} is in force", hint)
        in_force = tuple(graph.record.iri for graph in self.in_force)
        self.identity = (in_force, tuple(graph.record.iri for graph in self.retracted), self.has_erased)

    def lacking(self, problem: str, advice: str) -> Unfit:
        """Make the error for something that these lack. It names any that were retracted, which may be the cause."""
        if self.retracted:
            problem += f" (retracted: {', '.join(map(label_of, self.retracted))})"
        return Unfit(problem, advice)


class _Reading:
    """What follows from a rule and some versions of the loads. It outlasts a view, so it keeps no graph."""

    def __init__(
        self, rule: Rule | Ask, loads: _Loads, *, inputs: Collection[str], declared: Mapping[str, str]
    ) -> None:
        rule.check_limits()
        parsed = parse(rule.sparql, lambda prefix: declared.get(prefix) or _namespace_of(prefix, rule, loads))
        self.parsed = parsed._replace(prefixes=parsed.prefixes.difference(declared))
        own = {iri for iri in parsed.properties if _is_own(rule, iri)}
        self.listed = frozenset(iri for iri in own if all(iri not in graph.properties for graph in loads.in_force))
        self.planned = plan(parsed.rule, inputs=_variables(inputs), can_list=self.listed.__contains__)
        for iri in parsed.spellings:
            if iri != TYPE and not iri.startswith(f"<{XSD}") and not _is_own(rule, iri):
                _require_term(iri, parsed, loads)
        self._interest = Interest(self.parsed)
        self.bearing = {graph.record.iri for graph in loads.in_force if self._interest.bears_on(graph)}
        self._gaps: list[str | None] = []

    @cached_property
    def only_asks_for_presence(self) -> bool:
        return only_asks_for_presence(self.planned)

    def gap(self, loads: _Loads) -> str | None:
        """Find the first gap. It takes a look at every earlier version, so that is put off until it is needed."""
        if not self._gaps:
            gaps = self._interest.gaps(loads.in_force, retracted=loads.retracted, has_erased=loads.has_erased)
            self._gaps.append(next(gaps, None))
        return self._gaps[0]


def _term_of(value: Scalar) -> str:
    # Oxigraph would round an integer of over 64 bits to a double.
    if type(value) is int:
        return f'"{value}"^^<{XSD}integer>'
    return str(term_of(value))


def _value_of(term: str | None) -> Scalar | None:
    """Give a term as a Python value. A load may have any kind of number, and nodes that have no name."""
    if term is None or term.startswith(("_:", "<<")) or terms.is_not_finite(term):
        return None
    parsed = terms.parsed(term)
    if terms.type_of(term) == terms.NUMBER and not term.endswith(("#decimal>", "#double>")):
        datatype = "double" if term.endswith("#float>") else "integer"
        parsed = ox.Literal(parsed.value, datatype=ox.NamedNode(XSD + datatype))
    try:
        return python_value(parsed)
    except ArithmeticError:  # A decimal that is ill-formed.
        return None


def _variables(names: Iterable[str]) -> frozenset[str]:
    return frozenset(f"?{name}" for name in names)


def _declared_by(rule: Rule | Ask) -> dict[str, str]:
    return rule.prefixes if isinstance(rule, Ask) else {}


def _is_own(rule: Rule | Ask, iri: str) -> bool:
    """Say whether a term is one that the caller's own triples may have. An ASK comes with none."""
    return isinstance(rule, Rule) and iri.startswith(_OURS)


def _namespace_of(prefix: str, rule: Rule | Ask, loads: _Loads) -> str:
    """Give a prefix's one meaning, or raise Unfit."""
    meanings = {graph.prefixes[prefix]: label_of(graph) for graph in loads.in_force if prefix in graph.prefixes}
    if isinstance(rule, Rule) and prefix in PREFIXES:
        meanings[PREFIXES[prefix]] = "Rightful"
    if len(meanings) > 1:
        listed = " and ".join(f"<{namespace}> in {owner}" for namespace, owner in meanings.items())
        fix = "Declare it with PREFIX" if isinstance(rule, Ask) else "Load one with a further --prefix, and use that"
        raise Unfit(f"the prefix {prefix}: is {listed}", f" {fix}.")
    if meanings:
        return next(iter(meanings))
    if prefix in KNOWN_PREFIXES:
        return KNOWN_PREFIXES[prefix]
    known = sorted({name for graph in loads.in_force for name in graph.prefixes})
    hint = suggest_if_close(prefix, known) or " Add the file that has it with `rightful load`."
    raise loads.lacking(f"no load in force has the prefix {prefix}:", hint)


def _require_term(iri: str, parsed: Parsed, loads: _Loads) -> None:
    """Refuse a term that no load has, since a misspelt one would match nothing for ever."""
    if any(graph.mentions(iri) for graph in loads.in_force):
        return
    what = "term"
    if iri in parsed.properties:
        what = "property"
    elif iri in parsed.classes:
        what = "class"
    spelling = parsed.spellings[iri]
    hint = _similar_term(iri, spelling, loads) or " If nothing has it yet, declare it in a load."
    raise loads.lacking(f"no load in force has the {what} {spelling}", hint)


def _similar_term(iri: str, spelling: str, loads: _Loads) -> str:
    """Suggest a term of the same namespace, among the properties and the IRIs whose names start alike."""
    local = terms.local_name(iri[:-1])
    namespace = iri[: -len(local) - 1]
    starts = [namespace + local[:length] for length in range(len(local), 0, -1)]
    starts.append(namespace + local[:1].swapcase() + local[1:3])
    candidates: set[str] = set()
    for graph in loads.in_force:
        candidates.update(graph.properties)
        for start in starts:
            candidates.update(islice(graph.iris_starting(start), _LINES_FOR_A_SUGGESTION))
    names = [other[len(namespace) : -1] for other in sorted(candidates) if other.startswith(namespace)]
    close = get_close_matches(local, names, n=1)
    if not (close and local):
        return ""
    before, _, after = spelling.rpartition(local)
    return f" Did you mean {before}{close[0]}{after}?"
