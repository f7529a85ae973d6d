"""`trace`."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from rightful.cli.options import JsonOption, StoreOption, open_ledger
from rightful.cli.output import say, say_json, say_table, tell
from rightful.core.errors import BadInput, suggest
from rightful.core.times import show_time

if TYPE_CHECKING:
    from rightful.algebra.traces.views import Trace


class View(StrEnum):
    """The values of --view. Each is also the name of an attribute of a trace."""

    TERMS = "terms"
    LOG = "log"
    CONE = "cone"
    MEANING = "meaning"
    POLYNOMIAL = "polynomial"


class Question(StrEnum):
    """The values of --evaluate."""

    WEAKEST_LINK = "weakest-link"
    CHEAPEST = "cheapest"
    CLEARANCE = "clearance"


def trace(
    id: Annotated[str | None, typer.Argument(help="An id, or its first digits. Default: the latest action.")] = None,
    view: Annotated[View | None, typer.Option(help="Default: terms, unless --evaluate is given.")] = None,
    evaluate: Annotated[Question | None, typer.Option(help="Evaluate the provenance polynomial.")] = None,
    value: Annotated[
        list[str] | None, typer.Option(metavar="SOURCE=N", help="A source's trust, cost or level. Repeatable.")
    ] = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a view of how a record came to be, or evaluate its provenance.

    \b
      rightful trace
      rightful trace 3fa9c1 --view log
      rightful trace --evaluate cheapest --value camera=5
    """
    values = dict(_parse_source_value(text) for text in value or ())
    if values and not evaluate:
        raise BadInput("bad-value", "--value needs --evaluate, which says whether it is a trust, a cost or a level.")
    if not view and not evaluate:
        view = View.TERMS

    with open_ledger(store) as ledger:
        traced = ledger.trace(id)
    result: dict[str, object] = {"id": traced.record.iri}
    if evaluate:
        result["evaluate"] = evaluate
        result["value"] = _evaluate(traced, question=evaluate, values=values)
        _warn_of_unknown_sources(traced, values)

    if as_json:
        if view:
            result[view] = getattr(traced, view)
        say_json(result)
        return
    if view:
        _say_view(traced, view)
    if evaluate:
        say(f"{result['value']:.12g}")


def _parse_source_value(text: str) -> tuple[str, float]:
    source, _, number = text.rpartition("=")
    problem = BadInput("bad-value", f"{text!r} is not a source and a number, such as camera=5.")
    if not source:
        raise problem
    try:
        return source, float(number)
    except ValueError:
        raise problem from None


def _evaluate(traced: "Trace", *, question: Question, values: dict[str, float]) -> float:
    match question:
        case Question.WEAKEST_LINK:
            return traced.weakest_link(values)
        case Question.CHEAPEST:
            return traced.cheapest(values)
        case Question.CLEARANCE:
            return traced.clearance(values)


def _warn_of_unknown_sources(traced: "Trace", values: dict[str, float]) -> None:
    for source in sorted(values.keys() - traced.sources):
        tell(f"Warning: nothing in this polynomial comes from {source!r}.{suggest(source, traced.sources)}")


def _say_view(traced: "Trace", view: View) -> None:
    match view:
        case View.TERMS:
            say(*traced.terms.lines())
        case View.POLYNOMIAL:
            say(*traced.polynomial.lines())
        case View.LOG:
            _say_log(traced)
        case View.CONE:
            _say_cone(traced)
        case View.MEANING:
            _say_meaning(traced)


def _say_log(traced: "Trace") -> None:
    rows = [(show_time(step.time), step.operator, step.name, step.result.short, step.reason) for step in traced.log]
    say_table(("time", "operator", "name", "result", "reason"), rows)


def _say_cone(traced: "Trace") -> None:
    rows = []
    for record in traced.cone:
        name = record.properties.get("core:name")  # A cone holds records of every class, and only some have a name.
        grounds = " ".join(ground.short for ground in record.grounds)
        rows.append((record.iri.short, name, grounds))
    say_table(("record", "name", "rests on"), reversed(rows))


def _say_meaning(traced: "Trace") -> None:
    rows = [(edge.record.short, edge.ground.short, edge.purpose) for edge in traced.meaning.edges]
    say_table(("record", "rests on", "purpose"), rows)
    purposes = ", ".join(traced.meaning.purposes) or "none"
    say(f"Purposes: {purposes}")
