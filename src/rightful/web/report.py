"""`why` as one page for an auditor: no script, no link out and no request. It needs Jinja, and no server."""

from datetime import UTC, datetime
from typing import Any

from rightful.client import Ledger
from rightful.core.progress import Progress
from rightful.web.browsing.accounts import Account, Arrival
from rightful.web.browsing.trails import trail
from rightful.web.explorer.drawing import draw
from rightful.web.pages import render


def told(account: Account, choices: list[int]) -> dict[str, Any]:
    """What the explorer's page and the auditor's both show. `picked` is the record that the choices lead to."""
    steps = trail(account.view, account.record, choices)
    passed = [step.records[step.chosen] for step in steps if step.chosen is not None]
    drawing = draw(steps, account.line_of, account.withdrawn, len(choices))
    return {"account": account, "drawing": drawing, "picked": passed[len(choices)], "arrival": Arrival.of(passed[-1])}


def why_html(ledger: Ledger, id: str | None = None, progress: Progress | None = None) -> str:
    """The page, with every record that this one rests on. `id` is as for `Ledger.why`."""
    account = Account(ledger, id)
    return render(
        "report.html",
        **told(account, []),
        sequels=account.sequels(progress=progress),
        numbers={record.iri: number for number, record in enumerate(account.cone, 1)},
        arrival_of=Arrival.of,
        made=datetime.now(UTC),
    )
