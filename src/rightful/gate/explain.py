"""`why`, for a call: the six clauses as they stood, the records behind each, and what came of it."""

from collections.abc import Callable

from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.core.times import show_time
from rightful.ledger.view import View
from rightful.provenance.approvals.answers import how_signed
from rightful.provenance.explanation import Explanation
from rightful.provenance.withdrawals import withdrawal_of

_SHOWN = 6
_WIDTH = 160


def main_record(records: list[Record]) -> Record:
    return next((each for each in records if each.type == "gate:Judgement"), records[-1])


def _clipped(text: str) -> str:
    return text if len(text) <= _WIDTH else text[: _WIDTH - 1] + "…"


def explain(view: View, record: Record, complete: bool, other: Callable[[Record], Explanation]) -> Explanation:
    """`other` explains another module's record. Unless `complete`, only its first line is kept."""

    def node(each: Record) -> Explanation:
        if each.erased:
            return Explanation(each.iri.kind.lower(), f"erased  [{each.iri.short}]", each.iri)
        if not each.type.startswith(("gate:", "core:")):
            told = other(each)
            return told if complete else Explanation(told.label, told.text, told.id, told.facts)
        label, text, below = line(view, each)
        shown = below if complete or each.type == "gate:Judgement" else below[:_SHOWN]
        more = f"  (+{len(below) - len(shown)} more)" if len(shown) < len(below) else ""
        gone = "  RETRACTED" if each.type == "gate:Fact" and withdrawal_of(view, each.iri) else ""
        named = "" if each.type == "gate:Clause" else f"  [{each.iri.short}]"
        facts = {name: value for name, value in each.properties.items() if value not in (None, ())}
        return Explanation(label, text + more + gone + named, each.iri, facts, list(map(node, view.records(shown))))

    return node(record)


def clause_text(state: str, says: str | None) -> str:
    return ": ".join(filter(None, [state.replace("-", " "), says]))


def line(view: View, record: Record) -> tuple[str, str, tuple[Iri, ...]]:
    """A record's label and text, and the records to show under it."""
    label = record.iri.kind.lower()
    match record.type:
        case "gate:Judgement":
            intent, shadow = view.record(record["gate:intent"]), ", in shadow and not enforced" * record["gate:shadow"]
            when = show_time(record["prov:generatedAtTime"].replace(microsecond=0))
            call = f"{intent['gate:tool']} {_clipped(intent['gate:arguments'])}"
            clauses = sorted(iri for iri in record.grounds if iri.kind == "Clause")
            return record["gate:outcome"], f"{call} by {intent['gate:principal']}, {when}{shadow}", tuple(clauses)
        case "gate:Clause":
            text = clause_text(record["gate:state"], record.get("core:description"))
            return record["core:name"], text, record.grounds
        case "gate:Fact":
            name = " ".join(filter(None, [record["core:name"], record.get("gate:key")]))
            return "evidence", f"{name}, from {record['gate:tool']}", ()
        case "gate:Intent":
            return label, f"{record['gate:tool']} {_clipped(record['gate:arguments'])}", ()
        case "gate:Attempt":
            intent = view.record(record["gate:intent"])
            return label, f"of {intent['gate:tool']} by {intent['gate:principal']}", ()
        case "gate:Outcome" | "gate:Acceptance" | "gate:Reconciliation":
            attempt = view.record(record["gate:attempt"])
            words = {"gate:failed": ("succeeded", "failed"), "gate:done": ("was not done", "was done")}
            said = filter(None, [pair[record[term]] for term, pair in words.items() if record.get(term) is not None])
            text = f"{view.record(attempt['gate:intent'])['gate:tool']} {next(said, 'was accepted')}"
            if signer := record.get("prov:wasAttributedTo"):
                text += f", signed by {view.record(signer)['core:name']}"
            return label, text, ()
        case "gate:ProviderReference":
            return "provider's id", record["gate:providerId"], (record["gate:attempt"],)
        case "gate:Return":
            return label, "to its purpose, as an event", (record["gate:returns"],)
        case "gate:CallLabel":
            return "label", "failure" if record["gate:failure"] else "fine", (record["gate:judgement"],)
        case "core:Approval":
            approver = view.record(record["prov:wasAttributedTo"])["core:name"]
            return label, f"{record['core:verdict']} by {approver}, {how_signed(record)}", ()
    return label, record.get("core:description") or "", ()
