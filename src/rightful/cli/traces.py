"""`trace`."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from rightful.cli.common import JsonOption, StoreOption, open_ledger, say, say_json, say_table, tell
from rightful.core.errors import BadInput, suggest

if TYPE_CHECKING:
    from rightful.algebra.traces.views import Trace


class View(StrEnum):
    terms = "terms"
    log = "log"
    cone = "cone"
    meaning = "meaning"
    polynomial = "polynomial"


class Question(StrEnum):
    weakest_link = "weakest-link"
    cheapest = "cheapest"
    clearance = "clearance"


def trace(
    id: Annotated[str | None, typer.Argument(help="An id, or its first digits. Default: the latest action.")] = None,
    view: Annotated[View | None, typer.Option(help="Default: terms, unless --evaluate is given.")] = None,
    evaluate: Annotated[Question | None, typer.Option(help="Evaluate the provenance polynomial.")] = None,
    value: Annotated[
        list[str] | None, typer.Option(metavar="SOURCE=N", help="A source's trust, cost or level. Repeatable.")
    ] = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Show a view of how a record came to be, or evaluate its provenance.

    \b
      rightful trace
      rightful trace 3fa9c1 --view log
      rightful trace --evaluate cheapest --value camera=5
    """
    values = dict(map(_source_value, value or ()))
    if values and not evaluate:
        raise BadInput("bad-value", "--value needs --evaluate, which says whether it is a trust, a cost or a level.")
    with open_ledger(store) as ledger:
        found = ledger.trace(id)
    answer: dict[str, object] = {"id": found.record.iri}
    if evaluate:
        questions = {"weakest-link": found.weakest_link, "cheapest": found.cheapest, "clearance": found.clearance}
        answer |= {"evaluate": evaluate, "value": questions[evaluate](values)}
        for source in sorted(values.keys() - found.sources):
            tell(f"Warning: nothing in this polynomial comes from {source!r}.{suggest(source, found.sources)}")
    view = view or (None if evaluate else View.terms)
    if json:
        return say_json(answer | ({view: getattr(found, view)} if view else {}))
    if view:
        _show(found, view)
    return say(f"{answer['value']:.12g}") if evaluate else None


def _source_value(text: str) -> tuple[str, float]:
    source, _, number = text.rpartition("=")
    try:
        return source, float(number if source else "")
    except ValueError:
        raise BadInput("bad-value", f"{text!r} is not a source and a number, such as camera=5.") from None


def _show(found: "Trace", view: View) -> None:
    from rightful.core.times import show_time

    match view:
        case "terms":
            say(*found.terms.lines())
        case "polynomial":
            say(*found.polynomial.lines())
        case "log":
            steps = [(show_time(s.time), s.operator, s.name, s.result.short, s.reason) for s in found.log]
            say_table(["time", "operator", "name", "result", "reason"], steps)
        case "cone":
            rows = [(r.iri.short, r.get("core:name"), " ".join(iri.short for iri in r.grounds)) for r in found.cone]
            say_table(["record", "name", "rests on"], reversed(rows))
        case "meaning":
            edges = [(edge.record.short, edge.ground.short, edge.purpose) for edge in found.meaning.edges]
            say_table(["record", "rests on", "purpose"], edges)
            say(f"Purposes: {', '.join(found.meaning.purposes) or 'none'}")
