"""A tool's recorded results as rows for a purpose, each of which rests on the facts that hold it.

Only a result that a policy took as evidence is stored, so only those give rows. One result gives the same rows every
time, so a purpose that has them already skips them.
"""

import json
from collections.abc import Iterator

from rightful.algebra.ingestion.inputs import ResultRow
from rightful.connectors.json_rows import row_from_mapping
from rightful.core.errors import BadInput, suggest_if_close
from rightful.core.iris import Iri
from rightful.gate import records
from rightful.graph import turtle
from rightful.ledger.session import Session
from rightful.ledger.withdrawals import withdrawal_of

_CALL = "call"
"""The column under which a row has what is known of its call."""


def result_rows(session: Session, tool: str) -> Iterator[ResultRow]:
    """Give the rows of a tool's results that have not been retracted, oldest first.

    Raises:
        BadInput: The store has no result of that tool. This is raised at once.
    """
    results: list[tuple[Iri[records.Fact], ...]] = []
    tools: set[str] = set()
    for entry in session.journal().entries():
        if records.Fact.type not in entry.body.turtle:
            continue
        minted = turtle.read(entry.header.transaction, entry.body.turtle)
        facts = [record for record in minted if isinstance(record, records.Fact)]
        tools.update(fact.tool for fact in facts)
        # A result is a fact for each kind of evidence that it is, and must count once.
        if facts and facts[0].tool == tool:
            results.append(tuple(fact.iri for fact in facts))
    if not results:
        advice = suggest_if_close(tool, tools) or " The gate keeps those of the tools under its policy's `evidence`."
        raise BadInput("no-results", f"The store has no result of the tool {tool!r}.{advice}")
    return (row for result in results for row in _rows_of(session, result))


def _rows_of(session: Session, facts: tuple[Iri[records.Fact], ...]) -> Iterator[ResultRow]:
    """Yield the row of one result, or a row for each item if the result is a list."""
    view = session.view()
    if any(withdrawal_of(view, iri) for iri in facts):
        return
    fact = view.record(facts[0])
    call = {
        "id": fact.iri,
        "tool": fact.tool,
        "time": fact.read_at or fact.generated_at_time,
        "arguments": json.loads(fact.arguments),
    }
    result = json.loads(fact.content)
    numbered = enumerate(result, 1) if isinstance(result, list) else [(0, result)]
    for number, item in numbered:
        columns = item if isinstance(item, dict) and _CALL not in item else {"result": item}
        row = row_from_mapping(f"the result of {fact.tool}", number, {**columns, _CALL: call})
        yield ResultRow(row, results=facts)
