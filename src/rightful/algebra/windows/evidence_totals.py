"""What a window of evidence adds up. The sums are exact decimals, so their order never matters."""

import decimal
import math
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from rightful.algebra import records
from rightful.algebra.results import Refused
from rightful.algebra.variables import interval_values
from rightful.algebra.windows.window import Extent, Part
from rightful.core.iris import Iri
from rightful.core.records import Scalar
from rightful.graph.sparql import frame
from rightful.graph.sparql.frame import Fact
from rightful.graph.sparql.rules import Rule, variable_name

_ZERO = Decimal(0)
_EXACT = decimal.Context(prec=decimal.MAX_PREC)
_ROUNDING = decimal.Context(prec=34)
"""For division and square roots, which may never end."""


class EvidenceTotals(NamedTuple):
    """All that the statistics of some values need, apart from their count."""

    sum: Decimal
    sum_of_squares: Decimal
    least: Decimal
    greatest: Decimal
    trust: float
    """The lowest trust of any item."""

    def statistic(self, function: str, count: int) -> Decimal:
        """Return the `SUM`, `MIN`, `MAX`, `AVG` or `STDEV` of the values."""
        match function:
            case "SUM":
                return self.sum
            case "MIN":
                return self.least
            case "MAX":
                return self.greatest
            case "AVG":
                return _ROUNDING.divide(self.sum, count)
        assert function == "STDEV", function
        # This is the deviation of the population, so that of one item is zero.
        spread = _EXACT.subtract(_EXACT.multiply(self.sum_of_squares, count), _EXACT.multiply(self.sum, self.sum))
        return _ROUNDING.divide(_ROUNDING.sqrt(spread), count)


class WindowSummary(NamedTuple):
    """A window of evidence, once it has taken in an event."""

    iri: Iri[records.Window]
    size: int
    totals: EvidenceTotals | None
    """None if the window is empty."""
    refusal: Refused | None
    """Why some of the event's evidence could not enter, if it could not."""


class EvidenceTally(NamedTuple):
    """The `Tally` of the values that one rule gives, such as the `?value * 2` of `AVG(?value * 2)`."""

    rule: Rule
    field: str | None
    """The name of the field, if the rule is nothing but a field."""
    counting: bool
    """Whether the values are only counted, and so need not be numbers."""
    hidden: frozenset[str] = frozenset()
    """The names of the evidence's fields. Such a name is never an interval's, even in an item that lacks the field."""

    def value_of(self, item: records.Evidence) -> Decimal | None:
        """Return an item's value, or None if it lacks a field that the rule needs.

        Raises:
            Refused: The rule errs on an item that has all its fields, or gives no finite number.
        """
        value: Scalar | None
        if self.field:
            value = item.fields.get(self.field)
            if value is None:
                return None
        elif self.rule.constant is not None:
            value = self.rule.constant
        else:
            inputs = self._inputs_from(item)
            (value,) = frame.evaluate((self.rule,), inputs)
            if value is None and len(inputs) < len(self.rule.variables):
                return None

        if self.counting and value is not None:
            return Decimal(1)
        if value is None or isinstance(value, bool | str | datetime) or not math.isfinite(value):
            raise Refused("rule-error", f"`{self.rule}` does not give a finite number for this evidence.")
        return Decimal(str(value))

    def _inputs_from(self, item: records.Evidence) -> dict[str, Fact]:
        """Return those of an item's fields, and of its start, end and length, that the rule reads, by variable."""
        facts = {}
        for name, of_interval in interval_values(item).items():
            if name not in self.hidden:
                facts[name] = Fact(subject=item.iri, property=f"arg:{name}", value=of_interval)
        for name, value in item.fields.items():
            facts[variable_name(name)] = Fact(subject=item.iri, property=f"field:{name}", value=value)
        return {variable: facts[variable] for variable in sorted(self.rule.variables) if variable in facts}

    def time_of(self, item: records.Evidence) -> datetime:
        return item.time

    def totals_of_item(self, item: records.Evidence) -> EvidenceTotals:
        value = self.value_of(item) or _ZERO
        square = _EXACT.multiply(value, value)
        return EvidenceTotals(sum=value, sum_of_squares=square, least=value, greatest=value, trust=item.trust)

    def totals_of_block(self, block: records.WindowBlock) -> EvidenceTotals:
        # Only the blocks of a window of signals lack these.
        assert block.sum is not None
        assert block.sum_of_squares is not None
        assert block.least is not None
        assert block.greatest is not None
        assert block.trust is not None
        return EvidenceTotals(
            sum=block.sum,
            sum_of_squares=block.sum_of_squares,
            least=block.least,
            greatest=block.greatest,
            trust=block.trust,
        )

    def merge(self, parts: Sequence[Part[EvidenceTotals]], at: datetime) -> EvidenceTotals:
        sums, squares, least, greatest, trust = zip(*[part.totals for part in parts], strict=True)
        with decimal.localcontext(_EXACT):
            return EvidenceTotals(
                sum=sum(sums, _ZERO),
                sum_of_squares=sum(squares, _ZERO),
                least=min(least),
                greatest=max(greatest),
                trust=min(trust),
            )

    def new_block(self, extent: Extent, totals: EvidenceTotals) -> records.WindowBlock:
        return records.WindowBlock(
            **extent,
            sum=_EXACT.normalize(totals.sum),
            sum_of_squares=_EXACT.normalize(totals.sum_of_squares),
            least=_EXACT.normalize(totals.least),
            greatest=_EXACT.normalize(totals.greatest),
            trust=totals.trust,
        )
