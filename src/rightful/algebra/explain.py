"""`why`, for any record of the algebra. It reads what was recorded, and runs no rule again."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from rightful.algebra.outcomes import OUTCOMES, step
from rightful.algebra.purpose import Purpose
from rightful.algebra.results import BROKEN_CONE
from rightful.core.display import counted
from rightful.core.records import Record
from rightful.core.times import show_duration, show_time
from rightful.ledger.cones import cone
from rightful.ledger.declarations.rdf import stored
from rightful.ledger.view import View
from rightful.provenance.approvals.answers import how_signed
from rightful.provenance.explanation import Explanation
from rightful.provenance.withdrawals import Withdrawals

_ORDER = ("alg:AggregatedMeaning", "alg:Signal", "alg:Claim", "alg:Feature", "alg:Evidence")
_SEEN_THROUGH = ("alg:Meaning", "alg:NoReading")
_STANCES = {
    "supportedBy": "for",
    "contradictedBy": "against",
    "qualifiedBy": "qualifying",
    "neutralEvidence": "neutral",
}
_LINKS = ("alg:approval", "alg:retracts", "core:answers")
_PAYLOAD_SHOWN = 120
_WITHDRAWALS_SHOWN = 10


def show(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime):
        return show_time(value)
    return f"{value:.{max(4, len(str(int(abs(value)))) + 1)}g}" if isinstance(value, float) else str(value)


def _values(values: Mapping[str, Any]) -> list[str]:
    return [f"{name} {show(value)}" for name, value in values.items()]


def _exact(values: Mapping[str, Any]) -> list[str]:
    return [f"{name} {f'{value:.12g}' if isinstance(value, float) else show(value)}" for name, value in values.items()]


def _place(raw: Record) -> str:
    return str(raw["alg:file"]) + (f" line {raw['alg:line']}" if raw["alg:line"] else "")


class Explainer:
    """With `complete`, every signal of an aggregate is shown, and not only the latest. A withdrawal after
    `known_at` is not shown.
    """

    def __init__(self, view: View, complete: bool = False, known_at: datetime | None = None) -> None:
        self._view, self._complete, self._known_at = view, complete, known_at
        self._withdrawn: dict[str, Record] = {}

    def explain(self, record: Record, siblings: Iterable[Record] = ()) -> Explanation:
        """`siblings` are the other records of its run, among which are the results of the other branches."""
        if record.get("alg:reason") == BROKEN_CONE:
            # Its grounds cannot be read, which is all that there is to say.
            return Explanation(*self.line(record), record.iri, {"type": record.iri.kind, "reason": BROKEN_CONE})
        grounds = cone(self._view, record)
        self._withdrawn = self._withdrawals(record, grounds)
        top = self._node(record, top=True)
        because = list(top.because)
        if record.get("alg:purpose") and record.type in OUTCOMES:
            because.insert(0, Explanation("policy", self._policy(record), record.get("alg:rule")))
        links = [iri for term in _LINKS for iri in record.all(term)]
        because += [Explanation(*self.line(linked), linked.iri) for linked in self._view.records(links)]
        shown = {each.iri for each in grounds}
        for other in siblings:
            if other.iri not in shown and self._notable(other, record):
                because.append(Explanation("also", " ".join(self._headline(other)), other.iri))
        verdict = "UNFIT: it rests on what was withdrawn" if self._withdrawn else "nothing retracted"
        status = f"{record.iri.short}: complete, {counted(len(grounds) - 1, 'record')}, {verdict}"
        withdrawals = [self._node(each) for each in list(self._withdrawn.values())[:_WITHDRAWALS_SHOWN]]
        because.append(Explanation("provenance", status, None, {"withdrawn": list(self._withdrawn)}, withdrawals))
        return Explanation(top.label, top.text, top.id, top.facts, because)

    def _withdrawals(self, record: Record, grounds: list[Record]) -> dict[str, Record]:
        withdrawals = Withdrawals(self._view, self._view.subject_of(record.iri))
        return {
            ground.iri: found
            for ground in (grounds if withdrawals else ())
            if (found := withdrawals.of(ground.iri))
            and not (self._known_at and found["prov:generatedAtTime"] > self._known_at)
        }

    def line(self, record: Record) -> tuple[str, str]:
        """A record's label and text, without its grounds."""
        return self._headline(record) if record.type in OUTCOMES else self._describe(record)

    @staticmethod
    def _notable(other: Record, asked: Record) -> bool:
        if other.type not in OUTCOMES or other.type == "alg:NoReading":
            return False
        if other.type == "alg:Rejection":
            return (
                asked.type != "alg:Action" and other["alg:reason"] != "too-little-support" and step(other) != "signal"
            )
        return step(other) == "action" or (other.type == "alg:Hold" and other["alg:reason"] != "empty-window")

    def _purpose(self, record: Record) -> Purpose:
        return stored(Purpose, record["alg:purpose"], self._view)

    def _node(self, record: Record, top: bool = False, note: str = "") -> Explanation:
        label, text = self.line(record)
        if not self._withdrawn.keys().isdisjoint(
            [record.iri, *(record.grounds if record.type == "alg:Evidence" else ())]
        ):
            note += "  WITHDRAWN"
        facts = {
            name.removeprefix("alg:"): value for name, value in record.properties.items() if value not in (None, ())
        }
        if raw := self._raw(record) if record.type == "alg:Evidence" else None:
            facts |= {"file": raw["alg:file"], "line": raw["alg:line"]}
        because = self._because(record) if top or raw is None or raw.grounds else []
        return Explanation(label, text + note, record.iri, {"type": record.iri.kind} | facts, because)

    def _because(self, record: Record) -> list[Explanation]:
        grounds: dict[str, Record] = {}
        nodes = []
        pending = self._view.records(record.grounds)
        for ground in pending:
            if ground.type == "alg:Meaning" and record.get("alg:rule") and record["alg:rule"].kind == "Arrow":
                continue  # its signal stands for it
            if ground.type in _SEEN_THROUGH and ground["prov:wasGeneratedBy"].kind != "Transport":
                pending += self._view.records(ground.grounds)
            elif ground.type == "alg:Window" and record.type != "alg:Feature":
                nodes += self._signals(ground)
            elif (ground.type == "alg:Event" and record.type == "alg:RawData") or ground.type not in (
                "alg:Window",
                "alg:Event",
            ):
                grounds[ground.iri] = ground
        ordered = sorted(grounds.values(), key=lambda each: (*_ORDER, each.type).index(each.type))
        return nodes + [self._node(ground) for ground in ordered]

    def _signals(self, window: Record) -> list[Explanation]:
        def latest(each: Record) -> Any:
            return each.get("alg:emittedAt") or each["alg:latest"]

        pending, signals = self._view.records(window.grounds), list[Record]()
        while pending and (self._complete or not signals):
            pending.sort(key=latest)
            if (member := pending.pop()).type == "alg:Signal":
                signals.append(member)
            else:
                pending += self._view.records(member.grounds)
        more = window["alg:count"] - len(signals)
        return [self._node(each, note=f"  (+{more:,} more)" if more else "") for each in signals]

    def _raw(self, record: Record) -> Record | None:
        return next((self._view.record(iri) for iri in record.grounds if iri.kind == "RawData"), None)

    def _headline(self, record: Record) -> tuple[str, str]:
        entity = self._view.record(record["alg:entity"])["core:name"] if record.get("alg:entity") else None
        name = record.get("core:name")
        what = name if name and step(record) == "action" else " ".join(filter(None, [step(record), name]))
        label = " ".join(
            filter(None, [what if entity else "row", *(f"({a})" for a in _exact(record.under("arg:"))), entity])
        )
        text = f"{OUTCOMES[record.type].replace('-', ' ')} {show_time(record['prov:generatedAtTime'])}"
        if record.type == "alg:Action":
            return label, f"{text}, {record['alg:approvalState']}"
        if record.type in ("alg:NoSignal", "alg:NoReading"):
            return str(entity), text
        waits = f" It waits for: {record['alg:role']}." if record.get("alg:role") else ""
        return label, f"{text}, {record['alg:reason']}. {record.get('core:description') or ''}{waits}".rstrip()

    def _policy(self, record: Record) -> str:
        purpose, name, reason = self._purpose(record), record.get("core:name"), record.get("alg:reason")
        title = f"{purpose.name} {purpose.version}"
        if record.type in ("alg:NoSignal", "alg:NoReading"):
            reading = record if record.type == "alg:NoReading" else self._view.record(record.grounds[0])
            if reading["alg:reason"] == "other-evidence":
                return f"{title}: only evidence of {', '.join(purpose.meaning.of)} is interpreted"
            return f"{title}: `{purpose.meaning.when}` is false"
        if record.type == "alg:Hold":
            policy = purpose.aggregate
            return f"{title}: needs {counted(policy.min_signals, 'signal')} in {show_duration(policy.window)}"
        if record.type == "alg:Rejection" or (name and name not in purpose.actions):
            return title
        if reason == "no-direction":
            rules = [f"{action.name} needs `{action.when}`" for action in purpose.actions.values()]
            return f"{title}: {'; '.join(rules) or 'it declares no action'}"
        action, confidence = purpose.actions[name], self._view.record(record.grounds[0])["alg:confidence"]
        needed = max(action.confidence, purpose.policy.restricted_confidence)
        comparison = f"confidence {confidence:g} {'≥' if confidence >= needed else '<'} {needed:g}"
        return f"{title}: `{action.when}` is true, {comparison}, {action.reversibility}"

    def _describe(self, record: Record) -> tuple[str, str]:
        if record.erased:
            return record.iri.kind.lower(), f"erased  [{record.iri.short}]"
        name, axes = record.get("core:name"), _values(record.under("axis:"))
        sure = f"confidence {show(record.get('alg:confidence'))}"
        match record.type:
            case "alg:AggregatedMeaning":
                span, axis = show_duration(self._purpose(record).aggregate.window), record.all("alg:conflictOn")
                conflict = f"CONTESTED on {', '.join(axis)}" if axis else "no conflict"
                label, parts = (
                    "aggregate",
                    [*axes, f"{counted(record['alg:count'], 'signal')} in {span}", conflict, sure],
                )
            case "alg:Signal":
                weight = record["alg:importance"] * record["alg:trust"] * record["alg:relevance"]
                label, parts = "signal", [show_time(record["alg:emittedAt"]), *axes, f"weight {show(weight)}"]
                if self._view.record(record["alg:context"]).all("alg:opposedClaim"):
                    parts.append("amid OPPOSED claims")
            case "alg:Meaning":
                label, parts = "meaning", axes
                if name:
                    arrow = self._view.record(record["alg:rule"])
                    label, parts = "transport", [f"{name}, from {arrow['alg:sourcePurpose']}", *axes]
            case "core:Withdrawal":
                who = f" by {record['core:by']}" if record.get("core:by") else ""
                when = show_time(record["prov:generatedAtTime"])
                label, parts = (
                    "withdrawn",
                    [record["core:withdraws"].short, f"{when}{who}: {record['core:description']}"],
                )
            case "core:Erasure":
                who = f"by {record['core:by']}, {show_time(record['prov:generatedAtTime'])}, signed"
                whole = sum("@" in covered for covered in record.all("core:covers"))
                extent = [counted(whole, "subject")]
                if single := len(record.all("core:covers")) - whole:
                    extent.append(f"{single:,} of other subjects' entries")
                label, parts = "erasure", [*extent, f"{who}: {record['core:description']}"]
            case "core:ErasureNotice":
                label, parts = "notice", [f"some entries were erased by {record.grounds[0].short}"]
            case "core:Approval":
                who = self._view.record(record["prov:wasAttributedTo"])["core:name"]
                label, parts = (
                    record["core:verdict"],
                    [f"by {who}", show_time(record["prov:generatedAtTime"]), how_signed(record)],
                )
                parts += record.all("core:description")
            case "core:Approver":
                label, parts = "enrolment", [f"{name} signs as {', '.join(record.all('core:holdsRole')) or 'nobody'}"]
            case "core:Token":
                made = f"made {show_time(record['prov:generatedAtTime'])}"
                label, parts = "token", [name, f"with the role {record['core:access']}", made]
            case "alg:Window":
                label, parts = "window", [counted(record["alg:count"], "item")]
            case "alg:WindowBlock":
                span = f"{show_time(record['alg:earliest'])} to {show_time(record['alg:latest'])}"
                label, parts = "block", [counted(record["alg:count"], "item"), span]
            case "alg:Feature":
                label, parts = "feature", [f"{name} {show(record['prov:value'])}"]
                counts = [self._view.record(iri)["alg:count"] for iri in record.grounds if iri.kind == "Window"]
                if counts and (over := self._purpose(record).features[name].over):
                    parts.append(f"from {counted(max(counts), 'item')} over {show_duration(over)}")
            case "alg:Claim":
                stances = [f"{n} {word}" for term, word in _STANCES.items() if (n := len(record.all(f"alg:{term}")))]
                status = "" if record["alg:status"] == "active" else f" ({record['alg:status']})"
                label, parts = "claim", [name + status, *_exact(record.under("arg:")), sure, *stances]
            case "alg:Evidence":
                label, parts = "evidence", _exact(record.under("field:")) or [name]
                if raw := self._raw(record):
                    parts.append(f"{_place(raw)}  [{record.iri.short}]")
            case "alg:RawData":
                payload = record["alg:payload"]
                cut = payload[:_PAYLOAD_SHOWN] + ("…" if len(payload) > _PAYLOAD_SHOWN else "")
                label, parts = "input", [f"{_place(record)}: {cut}"]
            case "alg:Event":
                label, parts = "event", [f"{name} of {record['alg:candidate']}", show_time(record["alg:time"])]
            case "alg:Profile":
                label, parts = "profile", _exact(record.under("attr:"))
            case _:
                label, parts = record.iri.kind, [name or record.iri.short]
        return label, ", ".join(parts)
