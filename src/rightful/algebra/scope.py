"""Running a purpose's rules. A result rests on exactly the records that its rules read. A rule that errs is refused.

A rule that has a prefix of the user's is answered from the loads, and any other by `frame`. `variable_reader.py`
finds the values of its variables.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from rightful.algebra import records
from rightful.algebra.context import Context
from rightful.algebra.purposes.load_rules import names_our_terms
from rightful.algebra.results import Invocation, Refused
from rightful.algebra.variable_reader import VariableReader
from rightful.algebra.variables import Stage
from rightful.core.records import Record, Scalar
from rightful.graph.sparql import frame
from rightful.graph.sparql.frame import Fact
from rightful.graph.sparql.rules import Rule, variable_name
from rightful.ledger.loads.rules import Answer

_ALWAYS_ERRS = Rule("?_unknown")


class _Query(NamedTuple):
    """Rules that are evaluated together."""

    rules: tuple[Rule, ...]
    """Those that are more than a number."""
    variables: list[str]
    has_pattern: bool


@lru_cache(maxsize=4096)
def _query_of(rules: tuple[Rule, ...]) -> _Query:
    return _Query(
        rules=tuple([rule for rule in rules if rule.constant is None]),
        variables=sorted({name for rule in rules for name in rule.variables}),
        has_pattern=any(rule.has_pattern for rule in rules),
    )


class Scope:
    """What the rules of one invocation can see. It notes on the invocation each record that they read."""

    def __init__(
        self,
        context: Context,
        invocation: Invocation,
        *,
        stage: Stage,
        event: records.Event | None = None,
        item: records.RawData | records.Evidence | records.AggregatedMeaning | None = None,
        evidence: Sequence[records.Evidence] = (),
        features: Sequence[records.Feature] = (),
        extra: Mapping[str, Scalar] | None = None,
    ) -> None:
        self.context = context
        self.invocation = invocation
        self.stage = stage
        self.item = item
        """The record that the rules are about, if they are about just one."""
        self.extra = extra or {}
        """Variables that the operator has worked out itself. They hide any others of the same names."""
        self.read: list[Record] = []
        """The records that the rules have read as grounds."""
        self._variables = context.plan.variables[stage]
        self._reader = VariableReader(context, invocation, stage, event, item, evidence, features, self.read)
        self._unbound: list[str] = []
        self._doubts: dict[str, str] = {}
        """Why the loads leave a variable's value unknown. No rule may read it, even by BOUND or COALESCE."""
        self._problems: dict[Rule, str] = {}
        """Why a rule's pattern could not be answered."""

    # Evaluating

    def evaluate(self, *rules: Rule) -> list[Scalar | None]:
        """Return the value of each rule, or None where it errs. Pass each value through one of the `as_` methods."""
        query = _query_of(rules)
        if not query.rules:
            return [rule.constant for rule in rules]
        values = self._run_with_loads(query.rules) if self.context.loads else self._run(query)
        if len(values) == len(rules):
            return values
        results = iter(values)
        return [next(results) if rule.constant is None else rule.constant for rule in rules]

    def is_true(self, rule: Rule) -> bool:
        """Evaluate one rule that must give true or false."""
        (value,) = self.evaluate(rule)
        return self.as_boolean(rule, value)

    def amount(self, rule: Rule) -> float:
        """Evaluate one rule that must give a number that is not negative."""
        (value,) = self.evaluate(rule)
        return self.as_number(rule, value, low=0)

    def _run(self, query: _Query) -> list[Scalar | None]:
        """Evaluate rules that read no loads, on the variables that they name."""
        values = self._values_of(query.variables)
        if not query.has_pattern:
            return frame.compute(query.rules, values)
        rules = query.rules
        for name in self._unbound:
            rules = _without_patterns_on(name, rules)
        # A rule that has been made to err reads nothing, so its result does not rest on what a pattern could see.
        shown = self._reader.visible_to_patterns() if any(rule.has_pattern for rule in rules) else []
        facts = {name: self._as_fact(name, value) for name, value in values.items()}
        return frame.evaluate(rules, facts, shown=shown, problems=self._problems)

    def _values_of(self, names: Iterable[str]) -> dict[str, Scalar]:
        """Read some variables, and note those that should have a value and do not."""
        known = self._variables
        values = {}
        for name in names:
            if name in self.extra:
                values[name] = self.extra[name]
            elif variable := known.get(name):
                value = self._look_up(variable.name) if variable.origin == "lookup" else self._reader.value_of(variable)
                if value is None:
                    self._unbound.append(name)
                else:
                    values[name] = value
        return values

    def _as_fact(self, name: str, value: Scalar) -> Fact:
        """State a variable's value for patterns to see. One that no record holds is a fact about the context."""
        variable = None if name in self.extra else self._variables[name]
        if variable and variable.term and (holder := self._reader.holder_of(variable)):
            return Fact(subject=holder.iri, property=variable.term, value=value)
        return Fact(subject=self.context.record.iri, property=f"arg:{name}", value=value)

    # Reading the loads

    def _run_with_loads(self, rules: tuple[Rule, ...]) -> list[Scalar | None]:
        """Evaluate the rules of a purpose that reads loads."""
        on_frame = tuple([rule for rule in rules if not rule.other_prefixes])
        values = dict(zip(on_frame, self._run(_query_of(on_frame)), strict=True)) if on_frame else {}
        for rule in rules:
            if rule.other_prefixes:
                answer = self._ask(rule, inputs=rule.variables & {*self._variables, *self.extra})
                values[rule] = answer.value
                if answer.problem:
                    self._problems[rule] = answer.problem
            if doubt := self._doubt_in(rule):
                values[rule] = None
                self._problems[rule] = doubt
        return [values[rule] for rule in rules]

    def _ask(self, rule: Rule, *, inputs: frozenset[str], wanted: str | None = None) -> Answer:
        loads = self.context.loads
        assert loads, "a purpose that has such a rule has a reader"
        values = self._values_of(sorted(inputs))
        for name in sorted(inputs.difference(values)):
            return Answer(None, f"?{name} has no value")
        reading = loads.prepare(rule, inputs)
        if isinstance(reading, str):
            return Answer(None, reading)
        shown = self._reader.visible_to_patterns() if names_our_terms(reading.parsed) else []
        return loads.answer(rule, reading, self.invocation, values=values, shown=shown, wanted=wanted)

    def value_of_lookup(self, name: str) -> Scalar | None:
        """Return what a lookup finds, or None if the loads have nothing. Refuse if they leave that unknown."""
        value = self._look_up(name)
        if doubt := self._doubts.get(variable_name(name)):
            raise Refused("rule-error", f"The reference material cannot be read: {doubt}.")
        if isinstance(value, str):
            return str(value)
        if isinstance(value, Decimal):
            return float(value)
        return value

    def _look_up(self, name: str) -> Scalar | None:
        assert self.context.loads
        pattern = self.context.purpose.lookups[name].pattern
        answer = self._ask(pattern, inputs=self.context.loads.inputs_of(name), wanted=variable_name(name))
        if doubt := answer.problem or self._doubt_in(pattern):
            self._doubts[variable_name(name)] = f"in the lookup {name}, {doubt}"
        return answer.value

    def _doubt_in(self, rule: Rule) -> str | None:
        """Say why the loads leave something unknown that a rule has read, if they do."""
        loads = self.context.loads
        assert loads
        known = self._variables
        claims = set()
        for name in sorted(rule.variables.difference(self.extra)):
            if name in self._doubts:
                return self._doubts[name]
            if name in known and known[name].origin in ("claim", "claim-property"):
                claims.add(known[name].name)
        # A claim may read its own earlier value, and could then never be weighed again.
        if self.stage not in ("feature", "meaning"):
            return None
        if "opposed" in rule.variables or (rule.has_pattern and "alg:" in rule):
            claims.update(self.context.purpose.claims)
        doubts = [loads.doubt_about(predicate, self.invocation) for predicate in sorted(claims)]
        return next(filter(None, doubts), None)

    # Checking what a rule gave

    def as_scalar(self, rule: Rule, value: Scalar | None) -> Scalar:
        """Return a rule's value as a record stores it. Refuse a rule that erred, or a number that is not finite."""
        if value is None:
            raise Refused("rule-error", f"The rule `{rule}` cannot be evaluated: {self._cause_of_error(rule)}.")
        if isinstance(value, str):
            # An IRI that a rule gives is text, and no reference.
            return str(value)
        if not isinstance(value, datetime) and not math.isfinite(value):
            raise Refused("not-finite", f"The rule `{rule}` gives {value}, which is not a finite number.")
        if isinstance(value, Decimal):
            return float(value)
        return value

    def as_boolean(self, rule: Rule, value: Scalar | None) -> bool:
        """Return a rule's value, or refuse one that is not true or false."""
        scalar = self.as_scalar(rule, value)
        if not isinstance(scalar, bool):
            raise Refused("wrong-value-type", f"The rule `{rule}` gives {value!r}, not true or false.")
        return scalar

    def as_number(self, rule: Rule, value: Scalar | None, *, low: float = -math.inf, high: float = math.inf) -> float:
        """Return a rule's value, or refuse one that is not a number from `low` to `high`."""
        scalar = self.as_scalar(rule, value)
        if isinstance(scalar, bool | str | datetime):
            raise Refused("wrong-value-type", f"The rule `{rule}` gives {value!r}, not a number.")
        number = float(scalar)
        if not low <= number <= high:
            raise Refused("out-of-range", f"The rule `{rule}` gives {value:g}, outside {low:g} to {high:g}.")
        return number

    def _cause_of_error(self, rule: Rule) -> str:
        if rule in self._problems:
            return self._problems[rule]
        missing = [f"?{name}" for name in dict.fromkeys(self._unbound) if name in rule.variables]
        if missing:
            return f"{', '.join(missing)} has no value"
        return "it mixes types, or meets a number that is not finite, as from a division by zero"


def _without_patterns_on(name: str, rules: tuple[Rule, ...]) -> tuple[Rule, ...]:
    """Make each rule err that has a pattern and uses a variable with no value, which would match everything."""
    return tuple([_ALWAYS_ERRS if rule.has_pattern and name in rule.variables else rule for rule in rules])
