"""Running rules. A result rests on exactly the records that its rules read, and a rule that errs is a rejection.

The earlier evidence that ι reads, the earlier claims that ι and κ read, and earlier actions are history: recorded as
used, and out of the cone. Otherwise each record would rest on the one before it, for ever.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from rightful.algebra.context import Context
from rightful.algebra.results import Invocation, Refused
from rightful.algebra.variables import Stage, Variable, variables
from rightful.core.records import Record, Scalar
from rightful.graph.sparql.frame import Fact, evaluate
from rightful.graph.sparql.rules import Rule

_NUMBERS = (float, int, Decimal)


@dataclass(slots=True)
class Scope:
    """One operator's inputs. `item` is the record that the rules are about, if they are about just one."""

    context: Context
    call: Invocation
    stage: Stage
    event: Record | None = None
    item: Record | None = None
    evidence: Sequence[Record] = ()
    features: Sequence[Record] = ()
    extra: Mapping[str, Scalar] = field(default_factory=dict)
    _unbound: list[str] = field(default_factory=list)

    def run(self, *rules: Rule) -> list[Any]:
        """The value of each rule, or None where it errs. Pass each through `boolean`, `number` or `scalar`."""
        values: list[Any] = [rule.constant for rule in rules]
        open_rules = tuple([rule for rule in rules if rule.constant is None])
        if not open_rules:
            return values
        purpose = self.context.purpose
        known = self.context.run.view.cache.get((variables, purpose.iri), lambda _: variables(purpose))[self.stage]
        inputs = {}
        for name in sorted(frozenset().union(*[rule.variables for rule in open_rules])):
            if name in self.extra:
                inputs[name] = self._given(name, self.extra[name])
            elif name in known and (fact := self._read(name, known[name])):
                inputs[name] = fact
            elif name in known:
                self._unbound.append(name)
                # In a pattern, a variable with no value would match everything.
                open_rules = tuple([_ERRS if r.has_pattern and name in r.variables else r for r in open_rules])
        shown = self._everything() if any(rule.has_pattern for rule in open_rules) else ()
        results = iter(evaluate(open_rules, inputs, shown))
        return [next(results) if value is None else value for value in values]

    def scalar(self, rule: Rule, value: Any) -> Any:
        if value is None:
            missing = [f"?{name}" for name in dict.fromkeys(self._unbound) if name in rule.variables]
            cause = f"{', '.join(missing)} has no value" if missing else "it mixes types"
            cause += ", or its pattern takes too many steps" if rule.has_pattern and not missing else ""
            raise Refused("rule-error", f"The rule `{rule}` cannot be evaluated: {cause}.")
        if type(value) in _NUMBERS and not math.isfinite(value):
            raise Refused("not-finite", f"The rule `{rule}` gives {value}, which is not a finite number.")
        return float(value) if type(value) is Decimal else str(value) if isinstance(value, str) else value

    def boolean(self, rule: Rule, value: Any) -> bool:
        if type(self.scalar(rule, value)) is not bool:
            raise Refused("wrong-value-type", f"The rule `{rule}` gives {value!r}, not true or false.")
        return bool(value)

    def number(self, rule: Rule, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
        if type(self.scalar(rule, value)) not in _NUMBERS:
            raise Refused("wrong-value-type", f"The rule `{rule}` gives {value!r}, not a number.")
        if not low <= float(value) <= high:
            raise Refused("out-of-range", f"The rule `{rule}` gives {value:g}, outside {low:g} to {high:g}.")
        return float(value)

    def _given(self, name: str, value: Scalar) -> Fact:
        return Fact(self.context.record.iri, f"arg:{name}", value)

    def _note(self, record: Record, history: bool = False) -> None:
        if self.stage == "admission" and self.item:
            history |= record.type == "alg:Claim" or (record.type, self.item.type) == ("alg:Evidence", "alg:RawData")
        (self.call.used if history else self.call.grounds)[record.iri] = None

    def _read(self, name: str, variable: Variable) -> Fact | None:
        context, (origin, key, term) = self.context, variable
        record: Record | None
        value: Scalar | None
        match origin:
            case "field":
                record = self.item or context.fields.get(key)
                if context.purpose.meaning.state_invariant and self.stage == "meaning" and record not in self.evidence:
                    record = None
            case "feature":
                record = next((feature for feature in self.features if feature["core:name"] == key), None)
            case "own":
                record = self.item
            case "previous":
                record = context.previous_fields.get(key)
            case "attribute":
                record = context.profiles.get("")
            case "claim-property":
                record = context.active_claims.get(key)
            case "related" if term:
                record = context.profiles.get(key)
            case _:
                value = self._computed(origin, key)
                return None if value is None else self._given(name, value)
        if record is None or (value := record.get(term)) is None:
            return None
        self._note(record)
        return Fact(record.iri, term, value)

    def _computed(self, origin: str, key: str) -> Any:
        context, event, item = self.context, self.event, self.item
        time = item["alg:time"] if item and item.type == "alg:Evidence" else event and event["alg:time"]
        match origin, key:
            case "claim", _:
                if claim := context.claims.get(key):
                    self._note(claim)
                return key in context.active_claims
            case "related", _ if (own := context.profiles.get("")) and own.get(f"rel:{key}"):
                self._note(own)
                return context.run.record(own[f"rel:{key}"])["core:name"]
            case "since", _ if action := context.acted.get(key):
                self._note(action, history=True)
                return max(0.0, (context.clock - action["prov:generatedAtTime"]).total_seconds())
            case "withdrawn", _:
                action = context.acted.get(key)
                if action:
                    self._note(action, history=True)
                return action is not None and context.run.state().get(f"undermined/{key}") == action.iri
            case "builtin", "entity":
                return context.entity["core:name"]
            case "builtin", "clock":
                return context.clock
            case "builtin", "time":
                return time
            case "builtin", "age" if time:
                return (context.clock - time).total_seconds()
            case "builtin", "since_event" if context.previous_clock:
                return (context.clock - context.previous_clock).total_seconds()
            case "builtin", "event" | "source" if event:
                return event["core:name" if key == "event" else "alg:source"]
            case "builtin", "trust":
                return min((each["alg:trust"] for each in ([item] if item else self.evidence)), default=None)
            case "builtin", "opposed":
                self.call.rest_on(*context.record.all("alg:opposedClaim"))
                return bool(context.record.all("alg:opposedClaim"))
            case "builtin", "contested" if item:
                return bool(item.all("alg:conflictOn"))
        return None

    def _everything(self) -> list[Record]:
        """What a graph pattern can match. It may have read any of it, so the result rests on all of it."""
        context = self.context
        read = [*context.profiles.values(), *self.features, *([self.item] if self.item else [])]
        if self.stage != "action":
            read += [*context.active_claims.values(), *context.fields.values(), *context.recent]
        for record in read:
            self._note(record)
        for record in context.acted.values():
            self._note(record, history=True)
        related = [iri for own in context.profiles.values() for iri in own.under("rel:").values()]
        return [context.entity, *context.run.view.records(related), *read, *context.acted.values()]


_ERRS = Rule("?_unknown")
