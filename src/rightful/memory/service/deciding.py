"""The decision loop: build the packet, ask the model outside any transaction, then check and record in one."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from rightful.connectors.models import Model
from rightful.core.errors import BadInput
from rightful.core.redaction import redacted, redacted_text
from rightful.ledger.command import Command, received_at
from rightful.ledger.reasons import checked_reason, checked_text
from rightful.memory import decisions
from rightful.memory.branches import MEMORY
from rightful.memory.operations import Inadmissible
from rightful.memory.packets import Request, build_packet, digest, id_of
from rightful.memory.results import (
    Dissent,
    MemoryDecision,
)
from rightful.memory.service.recording import Recording


def _request(topic: str, scope: str, **limits: int) -> Request:
    request = Request(topic, scope, **limits)
    if min(request.budget, request.history, request.bound) < 0:
        raise BadInput("bad-limit", "The budget and the bounds of a packet cannot be negative.")
    return request


class Deciding(Recording):
    def packet(self, topic: str, scope: str, **limits: int) -> dict[str, Any]:
        """The context for one topic in one scope. The limits are `budget` (bytes), `history` and `bound`."""
        with self._session.journal().reading():
            return build_packet(self._branch(), _request(topic, scope, **limits))[0]

    def decide(
        self,
        topic: str,
        scope: str,
        question: str,
        model: Model,
        *,
        id: str | None = None,
        session: str | None = None,
        dissent: Iterable[Dissent] = (),
        **limits: int,
    ) -> MemoryDecision:
        """Put a question to a model, with a packet. An `id` that is already decided is not asked again.

        Credentials are taken from the question before it is asked, and from the reply before it is stored.
        """
        request = _request(checked_text(topic), checked_text(scope), **limits)
        question = checked_reason(question)
        dissents = [{key: checked_reason(value) for key, value in asdict(each).items()} for each in dissent]
        if id and (known := self._branch().latest("id", checked_text(id))):
            # The earlier question may have been stored with a credential that is recognised now.
            asked = [known.get("mem:topic"), known.get("mem:scope"), redacted(known.get("mem:question"))]
            same = asked == [topic, scope, question]
            return (
                self._decided("duplicate", id)
                if same
                else MemoryDecision("conflict", id, message="The id has other content.")
            )
        packet = self.packet(topic, scope, **limits)
        sent = decisions.messages(packet, question)
        sent_digest = digest(sent)
        completion = model.complete(sent)
        response = redacted_text(completion.text)
        small = len(completion.text.encode(errors="surrogatepass")) <= decisions.MAX_RESPONSE_BYTES
        content = {
            "request": asdict(request),
            "packet": {"version": packet["version"], "hash": packet["hash"]},
            "question": question,
            "route": model.route,
            "answered_by": ascii(completion.route)[1:-1][:256] if completion.route != model.route else model.route,
            "messages": sent_digest,
            "response": response if small else None,
            "response_digest": decisions.response_digest(response),
            "session": session,
            "dissent": dissents,
        }
        name = id or f"decision-{digest(content)[:10]}"
        arrival = received_at(self._session.now(), tokens=completion.tokens)
        command = Command("memory-decision", MEMORY + self.name, content | {"id": name}, None, arrival)
        try:
            (receipt,) = self._session.writer().submit([command])
        except Inadmissible as refused:
            return MemoryDecision(refused.code, name, message=refused.message)
        if refusal := next((each for each in receipt.records if each.type == "mem:RefusedReply"), None):
            return MemoryDecision(refusal["mem:code"], name, refusal.iri, message=refusal["core:description"])
        return self._decided("recorded" if receipt.records else "duplicate", name)

    def _decided(self, status: str, id: str) -> MemoryDecision:
        record, view = self.record(id), self._session.view()
        cites = [id_of(each) for each in view.records(record.all("mem:cites"))]
        return MemoryDecision(status, id, record.iri, record.get("mem:stance"), record.get("mem:text"), cites)
