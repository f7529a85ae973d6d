"""What a window of signals adds up.

A signal's weight decays with its age. A part's totals stand as of its latest signal, and decay together from there.
A block stores its totals as JSON arrays, so the members of these tuples never change their order.
"""

import json
import math
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from rightful.algebra import records
from rightful.algebra.numbers import decay
from rightful.algebra.purposes.model import Purpose
from rightful.algebra.windows.window import Extent, Part


class AxisTotals(NamedTuple):
    """The totals on one axis. The two sides are kept apart, so that opposed signals cannot cancel unseen."""

    least: float
    greatest: float
    undecayed: float
    """The sum of each value times its weight, with no decay."""
    positive: float
    """The sum of each value above zero times its decayed weight."""
    positive_weight: float
    negative: float
    """The sum of each value below zero times its decayed weight."""
    negative_weight: float

    @property
    def magnitude(self) -> float:
        """The sum of each value's distance from zero times its decayed weight."""
        return self.positive - self.negative


class SignalTotals(NamedTuple):
    """All that any policy of aggregation needs to know of some signals, apart from a percentile."""

    weight: float
    """The sum of the decayed weights."""
    weakest: float
    """The lowest confidence."""
    product: float
    """The product of the confidences."""
    best_by_source: dict[str, float]
    """The highest confidence from each source. It is kept only for `noisy-or`."""
    axes: dict[str, AxisTotals]
    recent_influence: float
    """The sum of each signal's decayed influence times its decay. Over `influence_of`, it is their mean decay."""


def influence_of(purpose: Purpose, *, weight: float, axes: Mapping[str, AxisTotals]) -> float:
    """Return how much some signals count towards an aggregate's values, from their totals."""
    if purpose.aggregate.compose in ("sum", "dominant-side"):
        # In these a signal of zero dilutes nothing, whatever its weight.
        return _sum([axis.magnitude for axis in axes.values()])
    return weight


class SignalTally(NamedTuple):
    """The `Tally` of one purpose's signals."""

    purpose: Purpose

    def time_of(self, item: records.Signal) -> datetime:
        return item.emitted_at

    def totals_of_item(self, item: records.Signal) -> SignalTotals:
        weight = item.importance * item.trust * item.relevance
        best_by_source = {}
        if self.purpose.aggregate.confidence == "noisy-or":
            best_by_source[item.source] = item.confidence
        axes = {name: _totals_of_value(value, weight) for name, value in item.axes.items()}
        return SignalTotals(
            weight=weight,
            weakest=item.confidence,
            product=item.confidence,
            best_by_source=best_by_source,
            axes=axes,
            recent_influence=influence_of(self.purpose, weight=weight, axes=axes),
        )

    def totals_of_block(self, block: records.WindowBlock) -> SignalTotals:
        assert block.tally is not None, "only the blocks of a window of evidence have none"
        weight, weakest, product, best_by_source, stored_axes, *optional = json.loads(block.tally)
        axes = {name: AxisTotals(*members) for name, members in stored_axes.items()}
        if optional:
            (recent_influence,) = optional
        else:
            # A block of the algebra's first revision lacks this total. Its signals are taken as evenly spread.
            mean_decay = (1 + decay(block.latest - block.earliest, self.purpose.half_life)) / 2
            recent_influence = influence_of(self.purpose, weight=weight, axes=axes) * mean_decay
        return SignalTotals(
            weight=weight,
            weakest=weakest,
            product=product,
            best_by_source=best_by_source,
            axes=axes,
            recent_influence=recent_influence,
        )

    def merge(self, parts: Sequence[Part[SignalTotals]], at: datetime) -> SignalTotals:
        factors = [decay(at - part.latest, self.purpose.half_life) for part in parts]
        weights, weakest, products, sources, vectors, recent = zip(*[part.totals for part in parts], strict=True)
        axes = {}
        for name in self.purpose.meaning.axes:
            axes[name] = _merge_axis([vector[name] for vector in vectors], factors)
        return SignalTotals(
            weight=_decayed_sum(weights, factors),
            weakest=min(weakest),
            # Sorting makes the rounding of the product independent of the order of arrival.
            product=math.prod(sorted(products)),
            best_by_source=_best_of(sources),
            axes=axes,
            recent_influence=_decayed_sum(recent, [factor * factor for factor in factors]),
        )

    def new_block(self, extent: Extent, totals: SignalTotals) -> records.WindowBlock:
        return records.WindowBlock(**extent, tally=json.dumps(totals, sort_keys=True, separators=(",", ":")))


def _totals_of_value(value: float, weight: float) -> AxisTotals:
    weighted = weight * value
    return AxisTotals(
        least=value,
        greatest=value,
        undecayed=weighted,
        positive=weighted if value > 0 else 0.0,
        positive_weight=weight if value > 0 else 0.0,
        negative=weighted if value < 0 else 0.0,
        negative_weight=weight if value < 0 else 0.0,
    )


def _merge_axis(totals: list[AxisTotals], factors: list[float]) -> AxisTotals:
    """Add up the totals of several parts on one axis. `factors` has the decay of each part."""
    least, greatest, undecayed, positive, positive_weight, negative, negative_weight = zip(*totals, strict=True)
    return AxisTotals(
        least=min(least),
        greatest=max(greatest),
        undecayed=_sum(undecayed),
        positive=_decayed_sum(positive, factors),
        positive_weight=_decayed_sum(positive_weight, factors),
        negative=_decayed_sum(negative, factors),
        negative_weight=_decayed_sum(negative_weight, factors),
    )


def _best_of(confidences_by_source: Sequence[dict[str, float]]) -> dict[str, float]:
    best: dict[str, float] = {}
    for confidences in confidences_by_source:
        for source, confidence in confidences.items():
            best[source] = max(confidence, best.get(source, 0.0))
    return best


def _decayed_sum(terms: Sequence[float], factors: list[float]) -> float:
    return _sum([term * factor for term, factor in zip(terms, factors, strict=True)])


def _sum(terms: Sequence[float]) -> float:
    """Add without rounding on the way. An overflow gives NaN, which aggregation then rejects."""
    try:
        return math.fsum(terms)
    except (OverflowError, ValueError):
        return math.nan
