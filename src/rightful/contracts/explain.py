"""`why`, for a decision, a contract or any other record of this module: what it rested on when it was made."""

from rightful.contracts.identity import content_of, short
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.core.times import show_time
from rightful.ledger.view import View
from rightful.provenance.explanation import Explanation

_LABELS = {"AuthorityCut": "authority", "PolicyCut": "policy", "Listing": "artifact", "Receipt": "resolution"}
_PARTS = ("con:verdict", "con:providerVerdict", "con:gap")
_MAIN = ("con:Decision", "con:Authorization", "con:Receipt", "con:BindingCut")


def main_record(records: list[Record]) -> Record:
    return next((record for record in records if record.type in _MAIN), records[-1])


def explain(view: View, record: Record, complete: bool) -> Explanation:
    """Each record's grounds are shown once and, unless `complete`, a contract's only when it is the one asked about."""
    shown = set[Iri]()

    def node(each: Record) -> Explanation:
        folded = each.iri in shown or (each.type == "con:Contract" and each is not record and not complete)
        shown.add(each.iri)
        below = () if folded else (*each.grounds, *(iri for term in _PARTS for iri in each.all(term)))
        label, said = line(view, each)
        text = f"{said}  [{each.iri.short}]".lstrip()
        return Explanation(label, text, each.iri, each.facts, [node(one) for one in view.records(below)])

    return node(record)


def line(view: View, record: Record) -> tuple[str, str]:
    return _LABELS.get(record.iri.kind, record.iri.kind.lower()), _text(view, record)


def _text(view: View, record: Record) -> str:
    match record.type:
        case "con:Decision" | "con:Authorization":
            asked = f"{record['con:principal']} to {record['con:action']} on {record['con:resource']}"
            when = show_time(record["prov:generatedAtTime"])
            return f"{record['con:outcome']}({record['con:code']}), {asked}, {when}. {record['core:description']}"
        case "con:AuthorityCut":
            return "the grants that cover it" if record.grounds else "no grant covers it"
        case "con:PolicyCut":
            return "the rules in force" if record.grounds else "no rule is in force"
        case "con:Grant":
            what = f"{', '.join(record.all('con:actions'))} on {', '.join(record.all('con:resources'))}"
            until = show_time(record["con:validUntil"])
            return f"{record['con:holder']} may {what} until {until}, by {record['core:by']}"
        case "con:Contract":
            return f"{short(record['con:identity'])}, of {len(content_of(record)['artifacts'])} artifacts"
        case "con:ProviderVerdict":
            name = view.record(record["con:provider"])["core:name"]
            return f"{name}, {record['con:code']}: {record['core:description']}"
    terms = ("con:state", "core:name", "con:reference", "con:target", "con:code", "core:description")
    said = [str(record[term]) for term in terms if record.get(term)]
    return ", ".join(said) + (f" (by {record['core:by']})" if record.get("core:by") else "")
