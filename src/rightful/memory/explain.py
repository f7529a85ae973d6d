"""`why`, for a record of a branch: its grounds, as that branch now sees them."""

from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.core.times import show_time
from rightful.ledger.view import View
from rightful.memory.branches import Branch
from rightful.memory.validity import standing
from rightful.provenance.explanation import Explanation

_LABELS = {"Belief": "claim", "Reply": "decision", "RefusedReply": "refused"}
_LINKS = (
    "mem:revises",
    "mem:orientation",
    "mem:observes",
    "mem:carriesOut",
    "core:withdraws",
    "mem:witness",
    "mem:criterion",
    "mem:assessment",
)
_DEPTH = 12


def explain(view: View, record: Record, siblings: list[Record]) -> Explanation:
    if not record.get("mem:branch"):
        return Explanation(record.iri.kind.lower(), record.get("core:name") or "", record.iri)
    branch = Branch(view, view.record(record["mem:branch"])["core:name"])
    state, shown = standing(branch, record), set[Iri]()

    def node(each: Record, depth: int = 0, label: str | None = None) -> Explanation:
        doubt = f"  {state.doubts[each.iri].upper().partition(':')[0]}" if each.iri in state.doubts else ""
        grounds = () if each.iri in shown or label or depth > _DEPTH or each.type == "alg:Evidence" else each.grounds
        shown.add(each.iri)
        because = [node(ground, depth + 1) for ground in view.records(grounds)]
        name, said = line(view, each)
        return Explanation(label or name, f"{said}{doubt}  [{each.iri.short}]", each.iri, each.facts, because)

    top = node(record)
    linked = [node(view.record(record[term]), label=term.partition(":")[2]) for term in _LINKS if record.get(term)]
    dissent = [node(each) for each in siblings if each.get("mem:against") == record.iri]
    verdict = "nothing withdrawn" if state.sound else "NEEDS REVIEW"
    return Explanation(
        top.label,
        top.text,
        top.id,
        top.facts,
        [*top.because, *linked, *dissent, Explanation("standing", f"on {branch.name}, {verdict}")],
    )


def line(view: View, record: Record) -> tuple[str, str]:
    return _LABELS.get(record.iri.kind, record.iri.kind.lower()), _text(view, record)


def _text(view: View, record: Record) -> str:
    if record.erased:
        return "erased"
    match record.type:
        case "alg:Evidence":
            values = ", ".join(f"{name} {value}" for name, value in record.under("field:").items())
            return f"{record['core:name']} at {show_time(record['alg:time'])}: {values}"
        case "mem:Belief":
            return f"{record['mem:id']}, {record['mem:status']} in {record['mem:scope']}: {record['mem:text']}"
        case "mem:Reply":
            route = view.record(record["mem:model"])["core:name"]
            return f"{record['mem:stance']} by {route} to “{record['mem:question']}”: {record['mem:text']}"
        case "mem:Orientation":
            return f"version {record['mem:number']}: {record['mem:purpose']}"
        case "mem:Assessment" | "mem:Ruling":
            # An acceptance gives its id to the new claim, so its ruling has none.
            ruled = ", ".join(filter(None, [record.get("mem:id"), record["mem:outcome"]]))
            return "; ".join([ruled, *record.all("mem:shortfall")])
        case "mem:Criterion":
            return f"{record['core:name']}, version {record['mem:number']}, approved by {record['core:by']}"
        case "mem:Dissent":
            return f"{record['mem:author']}: {record['mem:text']} Reopen if: {record['mem:reopen']}"
        case "mem:Testimony":
            return f"from {record['mem:teller']}: {record['mem:text']}"
    said = (
        record.get("mem:text") or record.get("core:description") or record.get("mem:reason") or record.get("core:name")
    )
    return ": ".join(filter(None, [record.get("mem:id"), said]))
