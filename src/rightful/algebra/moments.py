"""What a window of evidence adds up. The sums are exact decimals, so their order never matters."""

import decimal
import math
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from functools import reduce
from typing import Any, NamedTuple

from rightful.algebra.results import Refused
from rightful.algebra.windows import Part
from rightful.core.records import Record
from rightful.graph.sparql.frame import Fact, evaluate
from rightful.graph.sparql.rules import Rule, spelling

_EXACT = decimal.Context(prec=decimal.MAX_PREC)
_CLOSE = decimal.Context(prec=34)
_TERMS = ("alg:sum", "alg:sumOfSquares", "alg:least", "alg:greatest")


class Moments(NamedTuple):
    total: Decimal
    squares: Decimal
    least: Decimal
    greatest: Decimal
    trust: float

    def statistic(self, function: str, count: int) -> Decimal:
        if function == "STDEV":  # of the population, so one item has a spread of zero
            spread = _EXACT.subtract(_EXACT.multiply(self.squares, count), _EXACT.multiply(self.total, self.total))
            return _CLOSE.divide(_CLOSE.sqrt(spread), count)
        if function == "AVG":
            return _CLOSE.divide(self.total, count)
        return {"SUM": self.total, "MIN": self.least, "MAX": self.greatest}[function]


class Measure(NamedTuple):
    """The argument of an aggregate. `field` is set when that is just a field; when `counting`, any value will do."""

    rule: Rule
    field: str | None
    counting: bool

    def value(self, item: Record) -> Decimal | None:
        """An item's value, or None if it lacks a field that the rule needs."""
        value: Any
        if self.field or self.rule.constant is not None:
            value, complete = item.get(self.field) if self.field else self.rule.constant, False
        else:
            facts = {spelling(name): Fact(item.iri, f"field:{name}", v) for name, v in item.under("field:").items()}
            (value,) = evaluate((self.rule,), {name: facts[name] for name in sorted(self.rule.variables & {*facts})})
            complete = self.rule.variables <= facts.keys()
        if value is None and not complete:
            return None
        if self.counting and value is not None:
            return Decimal(1)
        if type(value) not in (int, float, Decimal) or not math.isfinite(value):
            raise Refused("rule-error", f"`{self.rule}` does not give a finite number for this evidence.")
        return Decimal(str(value))

    def of_item(self, item: Record) -> tuple[datetime, Moments]:
        value = self.value(item) or Decimal(0)
        return item["alg:time"], Moments(value, _EXACT.multiply(value, value), value, value, item["alg:trust"])

    def of_block(self, block: Record) -> Moments:
        return Moments._make(block[term] for term in (*_TERMS, "alg:trust"))

    def merge(self, parts: Sequence[Part], at: datetime) -> Moments:
        totals, squares, least, greatest, trust = zip(*[part.totals for part in parts], strict=True)
        return Moments(reduce(_EXACT.add, totals), reduce(_EXACT.add, squares), min(least), max(greatest), min(trust))

    def properties(self, totals: Moments) -> dict[str, Any]:
        numbers = {term: _EXACT.normalize(value) for term, value in zip(_TERMS, totals[:4], strict=True)}
        return numbers | {"alg:trust": totals.trust}
