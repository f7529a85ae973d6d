"""Putting a call to the gate, and telling it what came of it."""

import json
import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, Self

from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.paths import File
from rightful.core.records import Record
from rightful.core.redaction import redacted
from rightful.core.strict_json import unique
from rightful.gate import deciding, effects
from rightful.gate.calls import Call, value_of
from rightful.gate.describe import describe_policy
from rightful.gate.paths import Site, situated
from rightful.gate.policy import PRINCIPAL, Policy, declaration, is_declared, load_policy, subject_of
from rightful.gate.state import GATE
from rightful.gate.verdicts import Verdict
from rightful.ledger.clock import deciding_time
from rightful.ledger.command import Command, canonical, salted_receipt
from rightful.ledger.reasons import checked_name
from rightful.ledger.session import Session
from rightful.ledger.view import View

MAX_BYTES = 4 * 2**20
MAX_DEPTH = 32


def plain(value: Any, what: str) -> Any:
    """A copy as JSON values, within the limits."""
    try:
        text = json.dumps(value, allow_nan=False, ensure_ascii=False)
        size, copy = len(text.encode()), json.loads(text, object_pairs_hook=unique)
    except (TypeError, ValueError, RecursionError):
        raise BadInput(
            "not-json", f"The {what} must be JSON values, with distinct keys, finite numbers and whole characters."
        ) from None
    level = [copy]
    for _ in range(min(MAX_DEPTH, 1 + text.count("[") + text.count("{"))):
        level = [v for e in level if isinstance(e, dict | list) for v in (e.values() if isinstance(e, dict) else e)]
    if level or size > MAX_BYTES:
        raise BadInput("too-large", f"The {what} may take {MAX_BYTES >> 20} MiB and {MAX_DEPTH} levels at most.")
    return copy


class Gating:
    """With no `conversation`, it has a new one. Evidence, `after` and `not-after` hold within a conversation."""

    def __init__(self, session: Session, policy: Policy, principal: str, conversation: str | None) -> None:
        self._session, self.policy, self._version = session, policy, policy.version
        self.principal = checked_name("principal", principal)
        self.conversation = checked_name("conversation", conversation or secrets.token_hex(16))
        if not is_declared(self._view(), policy):
            self._submit(declaration(policy))
        self._keyed = self._view().subject(GATE).digest

    @classmethod
    def _open(
        cls, session: Session, policy: File, principal: str, conversation: str | None, *, create: bool = False
    ) -> Self:
        loaded = load_policy(policy)
        session.journal(create=create)
        return cls(session, loaded, principal, conversation)

    def _view(self) -> View:
        return self._session.view()

    def _submit(self, command: Command) -> Sequence[Record]:
        return self._session.writer().submit([command])[0].records

    def _now(self) -> datetime:
        return self._session.now()

    def _judge(self, call: Call) -> Sequence[Record]:
        writer = self._session.writer()
        return writer.submit_now(
            lambda: deciding.decision(self._version, call, deciding_time(writer.journal, self._now()))
        ).records

    def _tell(self, kind: str, content: Mapping[str, Any]) -> Sequence[Record]:
        """A command on the conversation of the attempt or the record that it is about, or else on this one."""
        about = content.get("attempt") or content.get("record")
        subject = self._view().subject_of(Iri(about)) if about else subject_of(self.conversation)
        return self._submit(Command(kind, subject, content, receipt=salted_receipt(self._now())))

    def _digest(self, value: Any) -> str:
        """Keyed by the store, so that a redacted value cannot be guessed from an export."""
        return self._keyed(canonical(value).encode()).hex()

    def rules(self) -> str:
        """What governs each tool that is not denied, in words that an agent can act on."""
        return describe_policy(self.policy)

    def decide(
        self,
        tool: str,
        arguments: Mapping[str, Any],
        *,
        definition: str | None = None,
        decision: str | None = None,
        key: str | None = None,
        confirmed: str | None = None,
        site: Site | None = None,
    ) -> Verdict:
        """Commit a verdict. Run the tool only if it has an `attempt`, and then call `observe`. An error means no."""
        exact = plain(dict(arguments), "arguments")
        digest = self._digest([self.principal, self.conversation, checked_name("tool", tool), exact])
        given = (each and checked_name("adapter's word", each) for each in (definition, decision, key, confirmed))
        same = self._digest(value_of(exact)) if tool in self.policy.tools and self.policy.tools[tool].once else None
        call = Call(self.principal, self.conversation, tool, redacted(exact), digest, *given, sameness=same)
        call = situated(call, self.policy.tools.get(tool), exact, site)
        return Verdict.of(self._judge(call), self._view())

    def observe(self, verdict: Verdict, result: Any, *, failed: bool = False, provider_id: str | None = None) -> bool:
        """Record what came of an attempt, and say whether it was accepted. Text that is JSON is read as JSON."""
        kept, readable = None, True
        provider_id = provider_id and redacted(effects.checked_provider_id(provider_id))
        if effects.keeps_result(self.policy, verdict.tool) and not failed:
            try:
                if isinstance(result, str) and (text := result.removeprefix("\ufeff").lstrip())[:1] in ("{", "["):
                    with suppress(json.JSONDecodeError):
                        result = json.loads(text, object_pairs_hook=unique)
                kept = redacted(plain(result, "result"))
            except (BadInput, ValueError, RecursionError):
                # What cannot be read is no evidence, and the call has been made all the same.
                readable = False
        seen = {"failed": failed, "result": kept, "digest": self._digest(ascii(result)), "provider_id": provider_id}
        records = self._tell("gate-outcome", {"attempt": verdict.attempt, "readable": readable, **seen})
        return any(each.type == "gate:Acceptance" for each in records)

    def hear(self, text: str) -> None:
        """Record what the person said, if the policy takes evidence from the principal."""
        if effects.keeps_result(self.policy, PRINCIPAL):
            said = {"conversation": self.conversation, "text": redacted(plain(text, "text"))}
            self._tell("gate-hear", {"policy": self._version, **said})
