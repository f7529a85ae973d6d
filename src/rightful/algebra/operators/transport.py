"""`transport`, the only way by which meaning passes from one purpose to another. It needs a declared arrow."""

from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

from rightful.algebra import commands, records
from rightful.algebra.arrows.model import Arrow
from rightful.algebra.arrows.policy import Crossing, require_allowed
from rightful.algebra.arrows.registry import links, registered
from rightful.algebra.context import Context
from rightful.algebra.numbers import rounded, strength_of
from rightful.algebra.purposes.model import Purpose
from rightful.algebra.registry import case_subject, declared
from rightful.algebra.results import Emission, Refused, Rejection
from rightful.algebra.vectors import on_unit_sphere
from rightful.ledger.declarations.rdf import stored
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View
from rightful.ledger.withdrawals import rest_on_subject
from rightful.provenance.validity import Validity


class _Carried(NamedTuple):
    """A signal's values and its confidence, part of the way along a chain of arrows."""

    values: Mapping[str, Fraction]
    confidence: float

    @property
    def axes(self) -> dict[str, float]:
        return {name: float(value) for name, value in self.values.items()}


def transport(context: Context, signal: records.Signal) -> Emission[records.Meaning] | Rejection:
    """Carry the meaning of another purpose's signal into this context's purpose (Π), and write the result.

    Args:
        context: The full context of the purpose that receives the meaning.
        signal: A signal of another purpose, about the same entity.

    Returns:
        The meaning on this purpose's axes, which `rewrap` makes a signal. Or a rejection, if no arrow is declared
        between the two purposes, its policy refuses the signal, or a value would be outside the range of its axis.
    """
    transaction = context.transaction
    invocation = context.invoke(records.Transport, signal)
    try:
        context.require_stage("full")
        if signal.type != records.Signal.type:
            raise Refused("wrong-type", f"This operator takes alg:Signal here, not {signal.type}.")
        if signal.entity != context.entity.iri:
            raise Refused("wrong-entity", "Its alg:Signal is about another entity.")
        source_key = stored(Purpose, signal.purpose, transaction.view).key
        arrow = _arrow_between(transaction.view, source_key=source_key, target_key=context.purpose.key)
        invocation.rule = arrow.iri
        invocation.name = arrow.name
        invocation.rest_on(signal.meaning, signal.iri)

        if signal.emitted_at > context.clock:
            raise Refused("future", "The signal is later than the context.")
        source_subject = case_subject(source_key, context.entity.name)
        if not _stands(transaction, signal, subject=source_subject):
            raise Refused("withdrawn", "The signal rests on something that was withdrawn.")
        axes = carry(transaction.view, arrow, signal=signal)
    except Refused as refused:
        return invocation.reject(refused)
    rest_on_subject(transaction, source_subject, through=signal.iri)
    meaning = records.Meaning(**invocation.finish(), name=arrow.name, axes=axes, strength=strength_of(axes))
    return Emission(transaction.mint(meaning))


def _arrow_between(view: View, *, source_key: str, target_key: str) -> Arrow:
    for arrow in registered(view, source_key):
        if arrow.target_purpose == target_key:
            return arrow
    raise Refused("no-arrow", f"No arrow is declared from {source_key} to {target_key}.")


def _stands(transaction: Transaction, signal: records.Signal, *, subject: str) -> bool:
    command = transaction.command
    # The signal that a command names was checked as it was made, in the same commit.
    if commands.TRANSPORT.matches(command) and command.content["signal"] == signal.iri:
        return True
    return Validity.on_subject(transaction.view, subject).stands(signal)


def carry(view: View, arrow: Arrow, *, signal: records.Signal) -> dict[str, float]:
    """Return the values that a signal has beyond an arrow. A composite is bound by each arrow and purpose on its chain.

    Raises:
        Refused: An arrow's policy refuses the signal, or a value is outside the range of an axis that does not clamp.
    """
    # Exact arithmetic makes a composite agree with its chain to the last digit.
    values = {name: _exact(value) for name, value in signal.axes.items()}
    return _follow(view, arrow, signal=signal, carried=_Carried(values, signal.confidence)).axes


def _follow(view: View, arrow: Arrow, *, signal: records.Signal, carried: _Carried) -> _Carried:
    """Apply an arrow's policy, and then its map or each arrow of its chain."""
    require_allowed(arrow, Crossing(signal=signal, axes=carried.axes, confidence=carried.confidence))
    if arrow.via is None:
        calibration = declared(view, arrow.target_purpose).meaning.calibration
        return _Carried(_cross(view, arrow, values=carried.values), rounded(carried.confidence * calibration))
    for link in links(view, arrow):
        carried = _follow(view, link, signal=signal, carried=carried)
    return carried


def _cross(view: View, leg: Arrow, *, values: Mapping[str, Fraction]) -> dict[str, Fraction]:
    """Map values along one direct arrow."""
    space = declared(view, leg.target_purpose).meaning
    crossed = {}
    for name, (source_axis, scale, offset) in leg.lines().items():
        value = offset
        if source_axis:
            value += scale * values[source_axis]
        axis = space.axes[name]
        clamped = min(max(value, _exact(axis.range.minimum)), _exact(axis.range.maximum))
        if clamped != value and not axis.clamp:
            raise Refused("out-of-range", f"The arrow {leg.name} takes {name} outside its range.")
        crossed[name] = clamped
    if space.normalization != "unit-sphere":
        return crossed
    unit = on_unit_sphere({name: float(value) for name, value in crossed.items()})
    if unit is None:
        raise Refused("out-of-range", f"The arrow {leg.name} gives 0 on every axis, which is not on the unit sphere.")
    return {name: _exact(value) for name, value in unit.items()}


def _exact(number: float) -> Fraction:
    """Take a number as it is written in decimal, so that 0.1 is one tenth."""
    return Fraction(str(number))
