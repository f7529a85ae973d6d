"""Writes `why` as one page for an auditor: no script, no link out and no request. It needs Jinja, and no server."""

from typing import Any

from rightful.client import Ledger
from rightful.web.browsing.dossier import Dossier, Input
from rightful.web.browsing.trails import follow_trail
from rightful.web.explorer.trail_drawing import draw_trail
from rightful.web.pages import render


def why_html(ledger: Ledger, id: str | None = None) -> str:
    """Explain a record in one HTML page that needs no other file. It gives every record and rule that this rests on.

    Args:
        ledger: The store that holds the record.
        id: The record's id, as for `Ledger.why`. By default, the record that `Ledger.why` would choose.

    Returns:
        The page's text. Save it as UTF-8.

    Raises:
        BadInput: The id names no record, or there is no record to choose.
    """
    dossier = Dossier(ledger, id)
    return render(
        "report.html",
        **grounds_values(dossier, []),
        numbers={record.iri: number for number, record in enumerate(dossier.cone, 1)},
        input_of=Input.of,
        made=ledger.session.now(),
    )


def grounds_values(dossier: Dossier, choices: list[int]) -> dict[str, Any]:
    """Gather what the explorer's page and the auditor's both show. `picked` is the record that the choices lead to."""
    steps = follow_trail(dossier.view, dossier.record, choices)
    passed = [step.records[step.chosen] for step in steps if step.chosen is not None]
    drawing = draw_trail(steps, line_of=dossier.line_of, withdrawn=dossier.withdrawn, picked_depth=len(choices))
    return {"dossier": dossier, "drawing": drawing, "picked": passed[len(choices)], "input": Input.of(passed[-1])}
