"""What an arrow says.

Each axis of its target is `scale × an axis of the source + offset`, or a default. Such maps compose exactly, so a
composite can be checked against its chain.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from rightful.graph.sparql.rules import Rule
from rightful.ledger.declarations.table import Declaration, Words, spelt


@dataclass(frozen=True, kw_only=True)
class AxisMap(Declaration):
    """How one axis of the target comes from an axis of the source."""

    TYPE = "alg:AxisMap"
    SHORTHAND = ("from",)

    source_axis: str = field(metadata=spelt("from"))
    scale: float = 1.0
    offset: float = 0.0


@dataclass(frozen=True, kw_only=True)
class AxisDefault(Declaration):
    """The value of an axis of the target on which the source has nothing to say."""

    TYPE = "alg:AxisDefault"
    SHORTHAND = ("value",)

    value: float = field(metadata=spelt(term="alg:offset"))


class Line(NamedTuple):
    """One axis of the target, as `scale × axis + offset` in exact fractions. With no `axis` it is a constant."""

    axis: str | None
    scale: Fraction
    offset: Fraction

    def __str__(self) -> str:
        if self.axis is None:
            return f"a default of {float(self.offset)!r}"
        return f"{{from: {self.axis}, scale: {float(self.scale)!r}, offset: {float(self.offset)!r}}}"


def _constant(value: Fraction) -> Line:
    return Line(axis=None, scale=Fraction(0), offset=value)


def _line(axis: str | None, *, scale: Fraction, offset: Fraction) -> Line:
    """Make a line in its simplest form, so that two which give the same values are equal."""
    if axis and scale:
        return Line(axis=axis, scale=scale, offset=offset)
    return _constant(offset)


def _exact(number: float) -> Fraction:
    """Read a number as it was written: 0.1 is a tenth, and not the nearest double."""
    return Fraction(str(number))


def compose(first: Mapping[str, Line], second: Mapping[str, Line]) -> dict[str, Line]:
    """Return the lines that give the same as applying `first` and then `second`."""
    composed = {}
    for name, outer in second.items():
        if outer.axis is None:
            composed[name] = outer
            continue
        inner = first[outer.axis]
        scale = outer.scale * inner.scale
        offset = outer.scale * inner.offset + outer.offset
        composed[name] = _line(inner.axis, scale=scale, offset=offset)
    return composed


@dataclass(frozen=True, kw_only=True)
class Arrow(Declaration):
    """A way for meaning to pass. A direct arrow gives a `reason`, and a composite the chain that it goes `via`."""

    TYPE = "alg:Arrow"

    source_purpose: str = field(metadata=spelt("from"))
    target_purpose: str = field(metadata=spelt("to"))
    reason: str | None = field(default=None, metadata=spelt(term="core:description"))
    via: Words | None = None
    min_confidence: float = 0.0
    when: Rule | None = field(default=None, metadata=spelt(term="alg:condition"))
    axes: Mapping[str, AxisMap] = field(default_factory=dict, metadata=spelt(term="alg:axisMap"))
    defaults: Mapping[str, AxisDefault] = field(default_factory=dict, metadata=spelt(term="alg:axisDefault"))

    @property
    def chain(self) -> list[str]:
        """The names of the arrows that a composite stands for, in order. A direct arrow has none."""
        return (self.via or "").split()

    @property
    def conditions(self) -> list[str]:
        """What its own policy asks of a signal, in words."""
        conditions = []
        if self.min_confidence:
            conditions.append(f"confidence ≥ {self.min_confidence:g}")
        if self.when is not None:
            conditions.append(f"`{self.when}`")
        return conditions

    def lines(self) -> dict[str, Line]:
        """Return how each axis of the target is computed, in the order of their names."""
        lines = {}
        for name, mapped in self.axes.items():
            lines[name] = _line(mapped.source_axis, scale=_exact(mapped.scale), offset=_exact(mapped.offset))
        for name, default in self.defaults.items():
            lines[name] = _constant(_exact(default.value))
        return dict(sorted(lines.items()))


@dataclass(frozen=True, kw_only=True)
class ArrowFile(Declaration):
    """A file of arrows. `purposes` are files to declare first, named from this file's folder."""

    TYPE = "alg:ArrowFile"

    purposes: tuple[str, ...] = field(default=(), metadata=spelt(term="alg:file"))
    arrows: Mapping[str, Arrow] = field(metadata=spelt(term="alg:arrow"))
