"""What a store knows of tools: recorded runs, and what conversations granted."""

from typing import cast

from rightful.client import Ledger
from rightful.core.resources import QUERIES
from rightful.graph.sparql import library
from rightful.graph.sparql.library import Query
from rightful.harness.state import has_conversations, has_transcripts
from rightful.ledger.rdf.query import Rows

_QUESTIONS = {
    has_transcripts: ("library/tools-used", "explorer/recorded-runs", "library/protocol-breaks"),
    has_conversations: ("library/tool-grants",),
}


def tool_use(ledger: Ledger, timeout: float, max_rows: int) -> list[tuple[Query, Rows]]:
    """The questions that have answers. A store with no run and no conversation does not wait for its index."""
    journal = ledger.session.journal()
    names = [name for applies, names in _QUESTIONS.items() if applies(journal) for name in names]
    queries = [library.find(QUERIES / f"{name}.rq") for name in names]
    answers = [(each, cast(Rows, ledger.query(each, timeout=timeout, max_rows=max_rows))) for each in queries]
    return [(query, rows) for query, rows in answers if rows]
