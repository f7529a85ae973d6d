"""Any record in one line, whichever module minted it. A line reads no cone, so a page may show thousands."""

from dataclasses import dataclass

from rightful.algebra.explain import Explainer
from rightful.contracts import explain as contracts
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.gate import explain as gate
from rightful.harness import turns
from rightful.ledger.view import View
from rightful.memory import explain as memory


@dataclass(frozen=True)
class Line:
    id: Iri
    label: str
    text: str


def line_of(view: View, record: Record) -> Line:
    match record.type.partition(":")[0]:
        case "gate":
            label, text, _ = gate.line(view, record)
        case "con":
            label, text = contracts.line(view, record)
        case "mem":
            label, text = memory.line(view, record)
        case "har":
            label, text = turns.line(view, record)
        case _:
            label, text = Explainer(view).line(record)
    return Line(record.iri, label, without_id(text, record.iri))


def without_id(text: str, iri: str | None) -> str:
    """A terminal shows a record's id in its line. A page has a link for that."""
    return text.replace(f"  [{Iri(iri).short}]", "").removeprefix(f"[{Iri(iri).short}]").strip() if iri else text
