"""Running a purpose's rules. A result rests on exactly the records that its rules read. A rule that errs is refused.

Some records are history: they are noted as used, but stay out of the result's cone. These are the earlier evidence that
`admit` reads, the earlier claims that `admit` and `form_claim` read, and all earlier actions. Otherwise each record
would rest on the one before it, for ever.

A rule that has a prefix of the user's is answered from the loads, and any other by `frame`.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from rightful.algebra import records, state, vectors
from rightful.algebra.context import Context
from rightful.algebra.own_properties import without_own_properties
from rightful.algebra.purposes.load_rules import names_our_terms
from rightful.algebra.results import Invocation, Refused
from rightful.algebra.source_trust import source_trust_behind, trust_in_force
from rightful.algebra.variables import Stage, Variable, interval_values
from rightful.core.records import Record, Scalar
from rightful.graph.sparql import frame
from rightful.graph.sparql.frame import Fact
from rightful.graph.sparql.rules import Rule, variable_name
from rightful.ledger.loads.rules import Answer
from rightful.provenance.validity import Validity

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


@dataclass(slots=True)
class Scope:
    """What the rules of one invocation can see. It notes on the invocation each record that they read."""

    context: Context
    invocation: Invocation
    stage: Stage
    event: records.Event | None = None
    item: records.RawData | records.Evidence | records.AggregatedMeaning | None = None
    """The record that the rules are about, if they are about just one."""
    evidence: Sequence[records.Evidence] = ()
    features: Sequence[records.Feature] = ()
    extra: Mapping[str, Scalar] = field(default_factory=dict)
    """Variables that the operator has worked out itself. They hide any others of the same names."""
    read: list[Record] = field(default_factory=list)
    """The records that the rules have read as grounds."""
    _unbound: list[str] = field(default_factory=list)
    _doubts: dict[str, str] = field(default_factory=dict)
    """Why the loads leave a variable's value unknown. No rule may read it, even by BOUND or COALESCE."""
    _problems: dict[Rule, str] = field(default_factory=dict)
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
        shown = self._visible_to_patterns() if any(rule.has_pattern for rule in rules) else []
        facts = {name: self._as_fact(name, value) for name, value in values.items()}
        return frame.evaluate(rules, facts, shown=shown, problems=self._problems)

    def _values_of(self, names: Iterable[str]) -> dict[str, Scalar]:
        """Read some variables, and note those that should have a value and do not."""
        known = self._variables()
        values = {}
        for name in names:
            if name in self.extra:
                values[name] = self.extra[name]
            elif variable := known.get(name):
                value = self._read(variable) if variable.term else self._compute(variable)
                if value is None:
                    self._unbound.append(name)
                else:
                    values[name] = value
        return values

    def _as_fact(self, name: str, value: Scalar) -> Fact:
        """State a variable's value for patterns to see. One that no record holds is a fact about the context."""
        variable = None if name in self.extra else self._variables()[name]
        if variable and variable.term and (holder := self._holder_of(variable)):
            return Fact(subject=holder.iri, property=variable.term, value=value)
        return Fact(subject=self.context.record.iri, property=f"arg:{name}", value=value)

    def _variables(self) -> dict[str, Variable]:
        return self.context.plan.variables[self.stage]

    # Reading the loads

    def _run_with_loads(self, rules: tuple[Rule, ...]) -> list[Scalar | None]:
        """Evaluate the rules of a purpose that reads loads."""
        on_frame = tuple([rule for rule in rules if not rule.other_prefixes])
        values = dict(zip(on_frame, self._run(_query_of(on_frame)), strict=True)) if on_frame else {}
        for rule in rules:
            if rule.other_prefixes:
                answer = self._ask(rule, inputs=rule.variables & {*self._variables(), *self.extra})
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
        shown = self._visible_to_patterns() if names_our_terms(reading.parsed) else []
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
        known = self._variables()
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

    # Variables that are properties of records

    def _read(self, variable: Variable) -> Scalar | None:
        """Return the value of a variable that a record holds, or None if it has none."""
        record = self._holder_of(variable)
        if record is None:
            return None
        values = record.values_of(variable.term)
        if not values:
            return None
        self._note(record)
        return values[0]

    def _holder_of(self, variable: Variable) -> Record | None:
        """Return the record from which a variable is read."""
        match variable.origin:
            case "field":
                return self._holder_of_field(variable.name)
            case "feature":
                for feature in self.features:
                    if feature.name == variable.name:
                        return feature
            case "own":
                return self.item
            case "previous":
                return self.context.previous_fields.get(variable.name)
            case "attribute":
                return self.context.profile
            case "claim-property":
                return self.context.active_claims.get(variable.name)
            case "related":
                return self.context.related_profiles.get(variable.name)
        return None

    def _holder_of_field(self, name: str) -> Record | None:
        holder = self.item or self.context.fields.get(name)
        # A meaning that is declared not to depend on state may read only the evidence of its own event.
        if self.stage == "meaning" and self.context.purpose.meaning.state_invariant and holder not in self.evidence:
            return None
        return holder

    # Variables that are worked out

    def _compute(self, variable: Variable) -> Scalar | None:
        match variable.origin:
            case "claim":
                return self._is_claimed(variable.name)
            case "related":
                return self._name_of_related(variable.name)
            case "lookup":
                return self._look_up(variable.name)
            case "since":
                return self._seconds_since_action(variable.name)
            case "withdrawn":
                return self._is_undermined(variable.name)
            case "interval":
                return self._of_interval(variable.name)
            case "similarity" | "along":
                return self._compare_with_direction(variable)
        return self._builtin(variable.name)

    def _of_interval(self, name: str) -> Scalar | None:
        record = self.item if isinstance(self.item, records.Evidence) else self.event
        if record is None:
            return None
        # The results of the other stages rest on their item or their event's evidence, whatever their rules read.
        if self.stage == "feature":
            self.invocation.rest_on(*[item.iri for item in self.evidence])
        return interval_values(record).get(name)

    def _compare_with_direction(self, variable: Variable) -> float:
        assert isinstance(self.item, records.AggregatedMeaning), "only the rules of actions have these variables"
        direction = self.context.purpose.meaning.directions[variable.name].vector
        if variable.origin == "along":
            return vectors.along(self.item.axes, direction)
        return vectors.similarity(self.item.axes, direction)

    def _is_claimed(self, predicate: str) -> bool:
        claim = self.context.claims.get(predicate)
        if claim is None:
            return False
        self._note(claim)
        return claim.status == "active"

    def _name_of_related(self, relationship: str) -> str | None:
        profile = self.context.profile
        if profile is None or relationship not in profile.relationships:
            return None
        self._note(profile)
        return self.context.transaction.record(profile.relationships[relationship]).name

    def _seconds_since_action(self, action_name: str) -> float | None:
        action = self.context.acted.get(action_name)
        if action is None:
            return None
        self.invocation.use(action.iri)
        # An approved action is emitted at the time of the answer, which may be later than the next event.
        return max(0.0, self._seconds_since(action.generated_at_time))

    def _is_undermined(self, action_name: str) -> bool:
        action = self.context.acted.get(action_name)
        if action is None:
            return False
        self.invocation.use(action.iri)
        transaction = self.context.transaction
        if self.context.related and (case := transaction.view.subject_of(action.iri)) != transaction.subject.name:
            return not Validity.on_subject(transaction.view, case).stands(action)
        return state.undermined_action(action_name).iri(self.context.transaction) == action.iri

    def _builtin(self, name: str) -> Scalar | None:
        context = self.context
        time = self._time()
        match name:
            case "entity" if context.purpose.entity_iri:
                return context.about
            case "entity" | "entity_name":
                return context.entity.name
            case "clock":
                return context.clock
            case "time":
                return time
            case "age" if time:
                return self._seconds_since(time)
            case "since_event" if context.previous_clock:
                return self._seconds_since(context.previous_clock)
            case "event" if self.event:
                return self.event.name
            case "source" if self.event:
                return self.event.source
            case "trust" if isinstance(self.item, records.Evidence):
                return self.item.trust
            case "trust":
                return min((item.trust for item in self.evidence), default=None)
            case "source_trust":
                return self._source_trust()
            case "opposed":
                self.invocation.rest_on(*context.record.opposed_claim)
                return bool(context.record.opposed_claim)
            case "contested" if isinstance(self.item, records.AggregatedMeaning):
                return bool(self.item.conflict_on)
        return None

    def _source_trust(self) -> float | None:
        transaction = self.context.transaction
        if isinstance(self.item, records.RawData) and self.event:
            setting = trust_in_force(transaction, self.event)
            return setting.trust if setting else 1.0
        items = [self.item] if isinstance(self.item, records.Evidence) else self.evidence
        for item in items:
            self._note(item)
        return min((source_trust_behind(transaction, item) for item in items), default=None)

    def _time(self) -> datetime | None:
        """Return the time of what the rules are about."""
        if isinstance(self.item, records.Evidence):
            return self.item.time
        if self.event is not None:
            return self.event.time
        return None

    def _seconds_since(self, time: datetime) -> float:
        return (self.context.clock - time).total_seconds()

    # Noting what was read

    def _note(self, record: Record) -> None:
        """Note a record that a rule has read, as a ground or as history."""
        if self._is_history(record):
            self.invocation.use(record.iri)
        else:
            self.invocation.rest_on(record.iri)
            self.read.append(record)

    def _is_history(self, record: Record) -> bool:
        if self.stage != "admission":
            return False
        if isinstance(record, records.Evidence):
            # Only `admit` has raw data as its item. A claim does rest on the evidence that it reads.
            return isinstance(self.item, records.RawData)
        return isinstance(record, records.Claim)

    def _visible_to_patterns(self) -> list[Record]:
        """List what a graph pattern can match. It may read any of that, so all of it is noted."""
        context = self.context
        profiles = list(context.related_profiles.values())
        if context.profile is not None:
            profiles.insert(0, context.profile)

        readable: list[Record] = [*profiles, *self.features]
        if self.item is not None:
            readable.append(self.item)
        if self.stage != "action":
            readable += [*context.active_claims.values(), *context.fields.values(), *context.recent]
        for record in readable:
            self._note(record)
        for action in context.acted.values():
            self.invocation.use(action.iri)

        entities = [context.entity]
        for profile in profiles:
            entities += context.transaction.view.records(profile.relationships.values())
        return [*entities, *map(without_own_properties, readable), *context.acted.values()]


def _without_patterns_on(name: str, rules: tuple[Rule, ...]) -> tuple[Rule, ...]:
    """Make each rule err that has a pattern and uses a variable with no value, which would match everything."""
    return tuple([_ALWAYS_ERRS if rule.has_pattern and name in rule.variables else rule for rule in rules])
