"""An arrow's policy: the conditions under which a signal may cross it. A rule that errs lets nothing cross."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from rightful.algebra import records
from rightful.algebra.arrows.model import Arrow
from rightful.algebra.numbers import strength_of
from rightful.algebra.results import Refused
from rightful.core.errors import suggest
from rightful.core.records import Scalar
from rightful.graph.sparql import frame
from rightful.graph.sparql.frame import Fact
from rightful.graph.sparql.rules import Rule, variable_name

_BUILTINS = ("confidence", "strength", "source")


class Crossing(NamedTuple):
    """A signal as it is when it comes to an arrow. Inside a composite, the arrows before have changed it."""

    signal: records.Signal
    axes: Mapping[str, float]
    confidence: float


def check_rule(rule: Rule, *, source_axes: Iterable[str]) -> None:
    """Raise ValueError unless an arrow's rule is an expression that reads only the signal."""
    if rule.has_pattern:
        raise ValueError("an arrow's rule reads only the signal, so it has no pattern. Give the source an axis for it.")
    rule.check()
    known = [*map(variable_name, source_axes), *_BUILTINS]
    for name in sorted(rule.variables.difference(known)):
        hint = suggest(f"?{name}", (f"?{variable}" for variable in known))
        raise ValueError(f"this rule cannot read ?{name}.{hint}")


def require_allowed(arrow: Arrow, crossing: Crossing) -> None:
    """Raise Refused unless an arrow's own policy lets a signal cross."""
    if crossing.confidence < arrow.min_confidence:
        needs = f"The arrow {arrow.name} needs a confidence of {arrow.min_confidence:.12g}"
        raise Refused("arrow-policy", f"{needs}, and the signal has {crossing.confidence:.12g}.")
    if arrow.when is None:
        return
    verdict = _evaluate(arrow.when, crossing)
    if verdict is False:
        raise Refused("arrow-policy", f"The arrow {arrow.name} needs `{arrow.when}`, which is false.")
    if verdict is not True:
        raise Refused("rule-error", f"The rule `{arrow.when}` of the arrow {arrow.name} gives neither true nor false.")


def _evaluate(rule: Rule, crossing: Crossing) -> Scalar | None:
    values: dict[str, Scalar] = {
        "confidence": crossing.confidence,
        "strength": strength_of(crossing.axes),
        "source": crossing.signal.source,
    }
    # As in a purpose's rules, a declared name hides a built-in one.
    values |= {variable_name(name): value for name, value in crossing.axes.items()}
    inputs = {
        name: Fact(subject=crossing.signal.iri, property=f"arg:{name}", value=values[name])
        for name in sorted(rule.variables)
    }
    (verdict,) = frame.evaluate((rule,), inputs)
    return verdict
