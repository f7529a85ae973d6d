"""How much confidence an aggregate keeps as its signals age (A9).

A mean divides the decay out of its weights, so age must show in the confidence. A signal is fresh for one half-life, in
which a person can approve or a timer can fire. After that its confidence halves with each further half-life.
"""

import heapq
from datetime import datetime, timedelta

from rightful.algebra import records
from rightful.algebra.numbers import decay
from rightful.algebra.purposes.model import Purpose
from rightful.algebra.windows.signal_totals import SignalTotals, influence_of
from rightful.algebra.windows.window import Part, Window


def freshness(purpose: Purpose, totals: SignalTotals, *, age: timedelta) -> float:
    """Return the share of its confidence that an aggregate keeps. `age` is that of its latest signal."""
    recency = decay(age, purpose.half_life)
    influence = influence_of(purpose, weight=totals.weight, axes=totals.axes)
    if influence:
        # A new signal that counts for little must not make old ones fresh. In a steady series, however long, the
        # signals' mean decay is at least a half, so such a series loses nothing here.
        mean_decay = totals.recent_influence / influence
        recency *= _share_kept(mean_decay)
    return _share_kept(recency)


def _share_kept(recency: float) -> float:
    return min(1.0, 2 * recency)


def best_of_source(
    purpose: Purpose, window: Window[records.Signal, SignalTotals], *, source: str, at: datetime
) -> float:
    """Return the highest confidence that one source's signals still have at a time.

    No signal in a block is better than the block's best would be at the block's latest time. So only the most
    promising block is opened, and none that is fresh throughout.

    Raises:
        Damaged: A block that had to be opened has a damaged member.
    """
    candidates: list[tuple[float, int, str, Part[SignalTotals]]] = []
    parts = window.parts
    while True:
        for part in parts:
            if source in part.totals.best_by_source:
                at_most = part.totals.best_by_source[source] * _share_kept(decay(at - part.latest, purpose.half_life))
                heapq.heappush(candidates, (-at_most, part.level, part.iri, part))
        negated, _, _, best = heapq.heappop(candidates)
        if not negated or best.earliest == best.latest or at - best.earliest <= purpose.half_life:
            return -negated
        parts = window.members_of(best.iri)
