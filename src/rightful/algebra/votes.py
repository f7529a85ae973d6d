"""What a window of signals adds up. Decayed totals stand as of a part's latest time, and decay together from there."""

import json
import math
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from rightful.algebra.numbers import decay
from rightful.algebra.purpose import Purpose
from rightful.algebra.windows import Part
from rightful.core.records import Record


class Sides(NamedTuple):
    """One axis. The two sides are kept apart, so that opposed signals cannot cancel unseen."""

    least: float
    greatest: float
    undecayed: float
    positive: float
    positive_weight: float
    negative: float
    negative_weight: float


class Votes(NamedTuple):
    weight: float
    weakest: float
    product: float
    best_by_source: dict[str, float]
    axes: dict[str, Sides]


def _sum(terms: Sequence[float]) -> float:
    try:
        return math.fsum(terms)
    except (OverflowError, ValueError):
        return math.nan


class Ballot(NamedTuple):
    """The tally of one purpose's signals."""

    purpose: Purpose

    def of_item(self, item: Record) -> tuple[datetime, Votes]:
        weight, confidence = item["alg:importance"] * item["alg:trust"] * item["alg:relevance"], item["alg:confidence"]
        axes = {}
        for name, value in item.under("axis:").items():
            side, neither = (weight * value, weight), (0.0, 0.0)
            sides = (*(side if value > 0 else neither), *(side if value < 0 else neither))
            axes[name] = Sides(value, value, weight * value, *sides)
        best = {item["alg:source"]: confidence} if self.purpose.aggregate.confidence == "noisy-or" else {}
        return item["alg:emittedAt"], Votes(weight, confidence, confidence, best, axes)

    def of_block(self, block: Record) -> Votes:
        weight, weakest, product, best, axes = json.loads(block["alg:tally"])
        return Votes(weight, weakest, product, best, {name: Sides(*sides) for name, sides in axes.items()})

    def merge(self, parts: Sequence[Part], at: datetime) -> Votes:
        factors = [decay(at - part.latest, self.purpose.half_life) for part in parts]

        def decayed(terms: Sequence[float]) -> float:
            return _sum([term * factor for term, factor in zip(terms, factors, strict=True)])

        weights, weakest, products, sources, vectors = zip(*[part.totals for part in parts], strict=True)
        best: dict[str, float] = {}
        for source, confidence in (pair for each in sources for pair in each.items()):
            best[source] = max(confidence, best.get(source, 0.0))
        axes = {}
        for name in self.purpose.meaning.axes:
            least, greatest, undecayed, *sides = zip(*[each[name] for each in vectors], strict=True)
            axes[name] = Sides(min(least), max(greatest), _sum(undecayed), *map(decayed, sides))
        return Votes(decayed(weights), min(weakest), math.prod(sorted(products)), best, axes)

    def properties(self, totals: Votes) -> dict[str, Any]:
        return {"alg:tally": json.dumps(totals, sort_keys=True, separators=(",", ":"))}
