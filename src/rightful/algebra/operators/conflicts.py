"""Finding the axes on which a window's signals conflict, from its totals alone. Noise around zero is no opposition."""

from collections.abc import Mapping

from rightful.algebra.purposes.model import Purpose
from rightful.algebra.windows.signal_totals import AxisTotals, SignalTotals

_NOISE = 0.05
"""A value this near to zero is noise. On an axis that reaches less far than 1, it is this share of the reach."""
_DWARFED = 0.1
"""A value is no match for another if it is at most this share of it."""
_CANCELLED = 0.25
"""A side is cancelled when at most this share of its sum is left."""


def contested_axes(purpose: Purpose, totals: SignalTotals) -> tuple[str, ...]:
    """Name the axes on which signals point both ways."""
    return tuple([name for name in totals.axes if _is_contested(purpose, totals, axis_name=name)])


def _is_contested(purpose: Purpose, totals: SignalTotals, *, axis_name: str) -> bool:
    axis = totals.axes[axis_name]
    weaker, stronger = sorted([-axis.least, axis.greatest])
    declared_limit = purpose.aggregate.conflict_beyond
    if weaker <= declared_limit:
        return False
    if declared_limit:
        return True
    if weaker <= _noise_on(purpose, totals, axis_name=axis_name):
        return False
    return weaker > _DWARFED * stronger or _is_stronger_side_cancelled(purpose, axis)


def _noise_on(purpose: Purpose, totals: SignalTotals, *, axis_name: str) -> float:
    """Return how far from zero an axis has only noise: values that are tiny, or that another axis dwarfs."""
    reaches = _reaches(purpose)
    reach = reaches[axis_name]
    noise = _NOISE * min(reach, 1.0)
    for name, other in totals.axes.items():
        if name == axis_name or not other.magnitude or not totals.weight:
            continue
        # Axes may have unlike units, so a value must be dwarfed both as a number and as a share of its axis.
        scale = min(1.0, reach / reaches[name])
        noise = max(noise, _DWARFED * scale * other.magnitude / totals.weight)
    return noise


def _reaches(purpose: Purpose) -> Mapping[str, float]:
    """Return how far from zero each axis reaches."""
    return {name: max(-axis.range.minimum, axis.range.maximum) for name, axis in purpose.meaning.axes.items()}


def _is_stronger_side_cancelled(purpose: Purpose, axis: AxisTotals) -> bool:
    """Say whether weak signals, by their number or their freshness, undo the side that has the strongest."""
    left = axis.positive + axis.negative
    if purpose.aggregate.compose == "sum":
        left = axis.undecayed
    if axis.greatest > -axis.least:
        return left <= _CANCELLED * axis.positive
    return left >= _CANCELLED * axis.negative
