"""The registry of arrows: the only ways by which meaning passes from one version of a purpose to another.

Each axis of the target is `scale × an axis of the source + offset`, or a default. Such maps compose exactly, so a
composite can be checked against its chain. A path never becomes an arrow.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from fractions import Fraction
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

from rightful.algebra.registry import declared
from rightful.core.errors import BadInput, suggest
from rightful.ledger.command import Command, received_at
from rightful.ledger.declarations import rdf
from rightful.ledger.declarations.table import Declaration, Source, Words, spelt
from rightful.ledger.declarations.trees import build, tree_of
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import LIVE, View
from rightful.provenance.withdrawals import withdraw

ARROWS = "arrows"


@dataclass(frozen=True, kw_only=True)
class AxisMap(Declaration):
    TYPE, SHORTHAND = "alg:AxisMap", ("from",)
    source_axis: str = field(metadata=spelt("from"))
    scale: float = 1.0
    offset: float = 0.0


@dataclass(frozen=True, kw_only=True)
class AxisDefault(Declaration):
    TYPE, SHORTHAND = "alg:AxisDefault", ("value",)
    value: float = field(metadata=spelt(term="alg:offset"))


class Line(NamedTuple):
    """One axis of the target, exactly. With no `axis` it is a constant."""

    axis: str | None
    scale: Fraction
    offset: Fraction

    def __str__(self) -> str:
        if self.axis is None:
            return f"a default of {float(self.offset)!r}"
        return f"{{from: {self.axis}, scale: {float(self.scale)!r}, offset: {float(self.offset)!r}}}"


def _line(axis: str | None, scale: Fraction, offset: Fraction) -> Line:
    return Line(axis, scale, offset) if axis and scale else Line(None, Fraction(0), offset)


@dataclass(frozen=True, kw_only=True)
class Arrow(Declaration):
    TYPE = "alg:Arrow"
    source_purpose: str = field(metadata=spelt("from"))
    target_purpose: str = field(metadata=spelt("to"))
    reason: str | None = field(default=None, metadata=spelt(term="core:description"))
    via: Words | None = None
    axes: Mapping[str, AxisMap] = field(default_factory=dict, metadata=spelt(term="alg:axisMap"))
    defaults: Mapping[str, AxisDefault] = field(default_factory=dict, metadata=spelt(term="alg:axisDefault"))

    def lines(self) -> dict[str, Line]:
        mapped = {
            n: _line(m.source_axis, Fraction(str(m.scale)), Fraction(str(m.offset))) for n, m in self.axes.items()
        }
        constant = {n: _line(None, Fraction(0), Fraction(str(each.value))) for n, each in self.defaults.items()}
        return dict(sorted((mapped | constant).items()))


@dataclass(frozen=True, kw_only=True)
class ArrowFile(Declaration):
    """`purposes` are files to declare first, named from this file's folder."""

    TYPE = "alg:ArrowFile"
    purposes: tuple[str, ...] = field(default=(), metadata=spelt(term="alg:file"))
    arrows: Mapping[str, Arrow] = field(metadata=spelt(term="alg:arrow"))


def registered(view: View, leaving: str | None = None) -> list[Arrow]:
    """The arrows, or those that leave one version of a purpose: direct ones first, then by name."""
    slots = view.state(ARROWS, f"from/{leaving}" if leaving else LIVE)
    arrows = [replace(rdf.stored(Arrow, iri, view), name=name) for name, iri in slots.items()]
    return sorted(arrows, key=lambda arrow: (arrow.via is not None, arrow.name))


def legs(view: View, arrow: Arrow) -> list[Arrow]:
    """The direct arrows that an arrow stands for, in order."""
    if arrow.via is None:
        return [arrow]
    known = {each.name: each for each in registered(view)}
    return [leg for name in arrow.via.split() for leg in legs(view, known[name])]


def reach(arrows: list[Arrow]) -> dict[tuple[str, str], list[str]]:
    """For each pair of purposes of which the first can influence the second, the arrows of a shortest path."""
    paths: dict[tuple[str, str], list[str]] = {}
    for start in sorted({arrow.source_purpose for arrow in arrows}):
        frontier = [(start, list[str]())]
        for here, path in frontier:
            for arrow in arrows:
                pair = (start, arrow.target_purpose)
                if arrow.source_purpose == here and pair[1] != start and pair not in paths:
                    paths[pair] = [*path, arrow.name]
                    frontier.append((pair[1], paths[pair]))
    return paths


def declaration(arrow: Arrow) -> Command:
    return Command("declare-arrow", ARROWS, {"name": arrow.name, "arrow": tree_of(arrow)})


def declare(run: Transaction) -> None:
    name = run.command.content["name"]
    arrow = replace(build(Arrow, run.command.content["arrow"], Source(name, {})), name=name)
    others = {each.name: each for each in registered(run.view)}
    if others.get(name) == arrow:
        return
    if fault := _fault(run, arrow, others):
        raise BadInput("bad-arrow", fault[1], arrow=name, key=fault[0])
    iri = rdf.mint(run, arrow).iri
    run.set_state(name, iri)
    run.set_state(name, iri, f"from/{arrow.source_purpose}")


def _fault(run: Transaction, arrow: Arrow, others: Mapping[str, Arrow]) -> tuple[str, str] | None:
    """The key that is wrong, and how."""
    if arrow.name in others:
        return "", f"it is already declared otherwise. First run: rightful arrows remove {arrow.name}"
    axes = {}
    for key, purpose in [("from", arrow.source_purpose), ("to", arrow.target_purpose)]:
        try:
            axes[key] = declared(run, purpose).meaning.axes
        except BadInput:
            return key, f"no purpose {purpose!r} is declared. Write NAME@VERSION, and list its file under `purposes`."
    if arrow.source_purpose == arrow.target_purpose:
        return "to", "an arrow leads to another purpose, or another version."
    if sorted([*arrow.axes, *arrow.defaults]) != sorted(axes["to"]):
        return "axes", f"give each axis of the target once, under `axes` or `defaults`: {', '.join(axes['to'])}."
    for mapped in arrow.axes.values():
        if mapped.source_axis not in axes["from"]:
            return "axes", f"the source has no axis {mapped.source_axis!r}.{suggest(mapped.source_axis, axes['from'])}"
    ends = (arrow.source_purpose, arrow.target_purpose, arrow.via)
    if twin := next((o for o in others.values() if (o.source_purpose, o.target_purpose, o.via) == ends), None):
        return "", f"{twin.name} is already the {'composite of that chain' if arrow.via else 'direct arrow'}."
    if arrow.via is None:
        return None if arrow.reason and arrow.reason.strip() else ("", "a direct arrow needs a `reason`.")
    return _incoherence(arrow, arrow.via.split(), others)


def _incoherence(arrow: Arrow, names: list[str], others: Mapping[str, Arrow]) -> tuple[str, str] | None:
    if unknown := next((name for name in names if name not in others), None):
        return "via", f"no arrow {unknown!r} is declared.{suggest(unknown, others)}"
    chain = [others[name] for name in names]
    if (
        len(chain) < 2
        or (chain[0].source_purpose, chain[-1].target_purpose) != (arrow.source_purpose, arrow.target_purpose)
        or any(first.target_purpose != second.source_purpose for first, second in pairwise(chain))
    ):
        return (
            "via",
            f"these are not two or more arrows that lead from {arrow.source_purpose} to {arrow.target_purpose}.",
        )
    chained, own = reduce(_then, (each.lines() for each in chain)), arrow.lines()
    for axis, line in chained.items():
        if own[axis] != line:
            return "axes", f"its chain gives {axis} as {line}. Agree with it, or drop `via` and give a `reason`."
    return None


def _then(first: dict[str, Line], second: dict[str, Line]) -> dict[str, Line]:
    return {
        name: _line(first[axis].axis, scale * first[axis].scale, scale * first[axis].offset + offset)
        if axis
        else Line(axis, scale, offset)
        for name, (axis, scale, offset) in second.items()
    }


def removal(name: str, reason: str, by: str, now: datetime) -> Command:
    return Command("remove-arrow", ARROWS, {"name": name, "reason": reason, "by": by}, None, received_at(now))


def remove(run: Transaction) -> None:
    """Nothing more crosses by the arrow. What has crossed stays."""
    content, arrows = run.command.content, {arrow.name: arrow for arrow in registered(run.view)}
    if (arrow := arrows.get(content["name"])) is None or arrow.iri is None:
        raise BadInput("unknown-arrow", f"No arrow is named {content['name']!r}.{suggest(content['name'], arrows)}")
    if user := next((each for each in arrows.values() if each.via and arrow.name in each.via.split()), None):
        raise BadInput("arrow-in-use", f"{user.name} is a composite of {arrow.name}. Remove it first.")
    withdraw(run, arrow.iri, content["reason"], run.received, content["by"])
    run.set_state(arrow.name, None)
    run.set_state(arrow.name, None, f"from/{arrow.source_purpose}")
