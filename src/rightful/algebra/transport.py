"""Π, the one door between purposes, and σ's rewrapping of what comes through it."""

from fractions import Fraction
from math import prod

from rightful.algebra.arrows.registry import Arrow, legs, registered
from rightful.algebra.context import Context
from rightful.algebra.meaning import wrap
from rightful.algebra.numbers import rounded, vector
from rightful.algebra.purpose import Purpose
from rightful.algebra.registry import case_subject, declared
from rightful.algebra.results import Emission, Refused, Rejection
from rightful.core.records import Record
from rightful.ledger.declarations.rdf import stored
from rightful.ledger.view import View
from rightful.provenance.validity import Validity
from rightful.provenance.withdrawals import rest_on_subject


def carry(view: View, arrow: Arrow, signal: Record) -> dict[str, float]:
    """A signal's values beyond an arrow. A composite is bound by the ranges of each purpose on its chain."""
    values = {name: Fraction(str(value)) for name, value in signal.under("axis:").items()}
    for leg in legs(view, arrow):
        axes, before, values = declared(view, leg.target_purpose).meaning.axes, values, {}
        for name, (axis, scale, offset) in leg.lines().items():
            exact, bounds = scale * (before[axis] if axis else 0) + offset, axes[name].range
            values[name] = min(max(exact, Fraction(str(bounds.minimum))), Fraction(str(bounds.maximum)))
            if values[name] != exact and not axes[name].clamp:
                raise Refused("out-of-range", f"The arrow {leg.name} takes {name} outside its range.")
    return {name: float(value) for name, value in values.items()}


def transport(context: Context, signal: Record) -> Emission[Record] | Rejection:
    """Π: carry the meaning in another purpose's signal into this context's purpose, by a declared arrow."""
    call, run, target = context.invoke("alg:Transport", signal), context.run, context.purpose
    try:
        context.require("full")
        if signal.type != "alg:Signal":
            raise Refused("wrong-type", f"This operator takes alg:Signal here, not {signal.type}.")
        if signal["alg:entity"] != context.entity.iri:
            raise Refused("wrong-entity", "Its alg:Signal is about another entity.")
        source = stored(Purpose, signal["alg:purpose"], run.view).key
        arrow = next((each for each in registered(run.view, source) if each.target_purpose == target.key), None)
        if arrow is None:
            raise Refused("no-arrow", f"No arrow is declared from {source} to {target.key}.")
        call.rule, call.name = arrow.iri, arrow.name
        call.rest_on(signal["alg:meaning"], signal.iri)
        if signal["alg:emittedAt"] > context.clock:
            raise Refused("future", "The signal is later than the context.")
        subject = case_subject(source, context.entity["core:name"])
        # A signal that was emitted in this very transaction was checked as it was made.
        is_named = run.command.content.get("signal") == signal.iri
        if not is_named and not Validity.on_subject(run.view, subject).stands(signal):
            raise Refused("withdrawn", "The signal rests on something that was withdrawn.")
        values = carry(run.view, arrow, signal)
    except Refused as refused:
        return call.reject(refused)
    rest_on_subject(run, subject, signal.iri)
    return Emission(call.result("alg:Meaning", {"alg:entity": None, **vector(values)}))


def rewrap(context: Context, meaning: Record) -> Emission[Record] | Rejection:
    """σ, without η: wrap what Π gave. It keeps the first signal's event, source and weight, and gains no confidence."""
    call, run = context.invoke("alg:Signalize", meaning), context.run
    call.rule = context.purpose.meaning.iri
    try:
        context.require("full", ("alg:Meaning", [meaning]))
        if meaning["prov:wasGeneratedBy"].kind != "Transport":
            raise Refused("wrong-type", "Only a meaning that Π gave can be wrapped again.")
        first = next(run.record(iri) for iri in meaning.grounds if iri.kind == "Signal")
        if first["alg:entity"] != context.entity.iri:
            raise Refused("wrong-entity", "The meaning was read from another entity.")
    except Refused as refused:
        return call.reject(refused)
    event = run.record(first["alg:anchor"])
    call.rest_on(meaning.iri, event.iri)
    weights = {term: first[term] for term in ("alg:trust", "alg:relevance", "alg:importance")}
    crossed = legs(run.view, stored(Arrow, meaning["alg:rule"], run.view))
    calibration = prod(declared(run.view, leg.target_purpose).meaning.calibration for leg in crossed)
    confidence = rounded(first["alg:confidence"] * calibration)
    return wrap(call, context, meaning, event, confidence, weights)
