"""`ledger.calls`: what the gate has judged, for the person who looks after it."""

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from rightful.core.errors import BadInput, one_of
from rightful.core.iris import as_iri
from rightful.core.paths import File
from rightful.core.records import Record
from rightful.core.redaction import redacted
from rightful.gate import effects, explain, shadow
from rightful.gate.policy import load_policy
from rightful.gate.reconciliation import RECONCILER, frees_keys
from rightful.gate.state import GATE
from rightful.gate.verdicts import Clause, Verdict
from rightful.ledger.command import FIRST_REVISION, Command, salted_receipt, stored_revision
from rightful.ledger.ids import locate
from rightful.ledger.reasons import checked_reason
from rightful.ledger.session import Session
from rightful.provenance import walker
from rightful.provenance.describers import Question
from rightful.provenance.explanation import Explanation


@dataclass(frozen=True)
class UnconfirmedAttempt:
    """An attempt that is still running, that crashed, or that used a key and then failed."""

    id: str
    tool: str
    arguments: dict[str, Any]
    principal: str
    conversation: str
    time: datetime
    provider_id: str | None


class Calls:
    def __init__(self, session: Session) -> None:
        self._session = session

    def _named(self, id: str, type: str, code: str, advice: str) -> Record:
        """A call's judgement and its attempt share a run, so the id of either will do."""
        found = [each for each in locate(self._session.journal(), id)[0] if each.type == type]
        if not found:
            raise BadInput(code, f"{id} is not {advice}.")
        return found[0]

    def _own(self, id: str, principal: str) -> tuple[list[Record], Record]:
        """The records of one of a principal's calls, and its intent. Others' ids are as unknown as false ones."""
        with suppress(BadInput):
            records = locate(self._session.journal(), id)[0]
            for intent in (each for each in records if each.type == "gate:Intent"):
                if intent["gate:principal"] == principal:
                    return records, intent
        raise BadInput("unknown-id", f"No call by {principal} has that id.")

    def attempted(self, id: str, principal: str) -> tuple[Verdict, str]:
        """The verdict that let one of a principal's calls run, and the call's conversation."""
        records, intent = self._own(id, principal)
        if (verdict := Verdict.of(records, self._session.view())).attempt is None:
            raise BadInput("not-an-attempt", "That call was not let through, so it has no outcome.")
        return verdict, intent["gate:conversation"]

    def why(self, id: str, principal: str) -> Explanation:
        """What a principal may know of its own call: the clauses, without the records behind them."""
        records, view = self._own(id, principal)[0], self._session.view()
        told = walker.first_line(Question(view, explain.main_record(records)))
        clauses = [self._disclosed(record, principal) for record in records if record.type == "gate:Clause"]
        return replace(told, because=clauses)

    def _disclosed(self, record: Record, principal: str) -> Explanation:
        """Explain a clause with only what its principal may know, in the text and in the facts alike."""
        view = self._session.view()
        clause = Clause.of(record, view, principal)
        entry = self._session.journal().entry(record.iri.transaction)
        assert entry
        # The first revision stored no disclosures, so its words on keys and limits may tell of others.
        if stored_revision(entry.body) == FIRST_REVISION and clause.name in ("harness", "grounds"):
            clause = replace(clause, says="")
        known = {
            "core:name": clause.name,
            "gate:state": clause.state,
            "core:description": clause.says,
            "prov:wasDerivedFrom": tuple(map(as_iri, clause.records)),
        }
        facts = {name: value for name, value in known.items() if value}
        text = explain.clause_text(clause.state, clause.says)
        return Explanation(label=clause.name, text=text, id=record.iri, facts=facts)

    def unconfirmed(self) -> list[UnconfirmedAttempt]:
        """The attempts that may or may not have taken effect, oldest first."""
        journal, view, found = self._session.journal(), self._session.view(), []
        with journal.reading():
            for each in view.records(iri for _, iri in journal.state_everywhere(effects.UNCONFIRMED)):
                intent = view.record(each["gate:intent"])
                call = intent["gate:tool"], json.loads(intent["gate:arguments"])
                about = intent["gate:principal"], intent["gate:conversation"], each["prov:startedAtTime"]
                found.append(UnconfirmedAttempt(each.iri, *call, *about, effects.provider_id_of(view, each.iri)))
        return sorted(found, key=lambda each: (each.time, each.id))

    def reconcile(
        self, id: str, *, done: bool, provider_id: str | None = None, by: str | None = None, key: File | None = None
    ) -> str:
        """Say whether an unconfirmed attempt took effect. Only `done=False` frees its idempotency keys.

        To free a key, an operator who is not the call's principal signs: `by`, or else this user. Anything else
        rests on `provider_id` if that alone is given, and otherwise on such a signature too.
        """
        if not isinstance(done, bool):
            raise BadInput("bad-done", f"`done` is True or False, not {done!r}.")
        attempt = self._named(id, "gate:Attempt", "not-an-attempt", "an attempt. See `rightful gate unconfirmed`")
        content = {"attempt": attempt.iri, "done": done, "provider_id": redacted(provider_id)}
        view = self._session.view()
        subject = view.subject_of(attempt.iri)
        frees = frees_keys(attempt, done=done) and view.slot(attempt.iri, subject, effects.UNCONFIRMED)
        if frees or provider_id is None or by or key:
            (receipt,) = self._session.submit_signed("gate-reconcile", subject, [content], RECONCILER, by, key)
        else:
            command = Command("gate-reconcile", subject, content, receipt=salted_receipt(self._session.now()))
            (receipt,) = self._session.writer().submit([command])
        return receipt.records[0].iri

    def label(self, id: str, label: str, *, reason: str = "", by: str | None = None, key: File | None = None) -> str:
        """Sign that a judged call was a `failure`, which the gate ought to stop, or `fine`."""
        judgement = self._named(id, "gate:Judgement", "not-a-call", "a judged call. See `rightful gate report`")
        said = {"label": one_of("label", label, shadow.LABELS), "reason": reason and checked_reason(reason)}
        contents = [{"judgement": judgement.iri, **said}]
        subject = self._session.view().subject_of(judgement.iri)
        return self._session.submit_signed("gate-label", subject, contents, shadow.LABELLER, by, key)[0].records[0].iri

    def report(self, policy: File) -> shadow.ShadowReport:
        """On the calls that this very version of a policy judged, so that its bar cannot be moved afterwards."""
        loaded, journal, view, calls = load_policy(policy), self._session.journal(), self._session.view(), []
        with journal.reading():
            stored = view.slot(loaded.version, GATE, "policies")
            for judgement in map(view.record, reversed(journal.listed("Judgement") if stored else [])):
                if judgement["gate:policy"] == stored:
                    intent, label = view.record(judgement["gate:intent"]), shadow.label_of(view, judgement)
                    call = intent["gate:tool"], json.loads(intent["gate:arguments"])
                    calls.append(shadow.JudgedCall(judgement.iri, *call, judgement["gate:outcome"], label))
        return shadow.measure(calls, loaded.bar)
