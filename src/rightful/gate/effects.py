"""What came of an attempt. The outcome that was observed and the result that is accepted are separate records, and
only an accepted result is evidence. Not knowing what an attempt did never becomes permission to repeat it."""

import json
from typing import Any

from rightful.core.errors import BadInput, Erased
from rightful.core.iris import Iri
from rightful.core.records import Properties, Record
from rightful.gate.calls import group, name_in
from rightful.gate.frames import Frame
from rightful.gate.policy import PRINCIPAL, Policy, ToolRule, declared, stored
from rightful.ledger.command import canonical
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View

UNCONFIRMED, _PROVIDERS = "all/unconfirmed", "providers"
RETURNING = "all/returning"
"""The outcomes and reconciliations that have yet to return to their purpose as events."""
MAX_PROVIDER_ID = 256


def keeps_result(policy: Policy, tool: str) -> bool:
    """A result's content is stored only if the policy reads it."""
    return any(tool in kind.tools for kind in policy.evidence.values()) or bool(
        tool in policy.tools and policy.tools[tool].accept
    )


def unconfirmed_attempt(run: Transaction) -> Record:
    iri = Iri(run.command.content["attempt"])
    if not run.slot(iri, group=UNCONFIRMED):
        if run.view.erased(iri):
            raise Erased("erased", f"{iri.short} was erased, so nothing more is recorded of it.")
        raise BadInput("not-unconfirmed", f"{iri.short} is not an attempt whose outcome is unconfirmed.")
    return run.record(iri)


def provider_id_of(view: View, attempt: Iri) -> str | None:
    """Of an unconfirmed attempt."""
    iri = view.slot(attempt, view.subject_of(attempt), _PROVIDERS)
    return view.record(iri)["gate:providerId"] if iri else None


def checked_provider_id(text: Any) -> str:
    if not (isinstance(text, str) and text.strip() and text.isprintable() and len(text) <= MAX_PROVIDER_ID):
        raise BadInput("bad-provider-id", f"A provider's identifier is 1 to {MAX_PROVIDER_ID} printable characters.")
    return text


def identify(run: Transaction) -> None:
    """What the provider knows a running attempt by, so that it can be looked up after a crash."""
    attempt, given = unconfirmed_attempt(run), checked_provider_id(run.command.content["provider_id"])
    said: Properties = {"gate:attempt": attempt.iri, "gate:providerId": given, "prov:generatedAtTime": run.received}
    run.set_state(attempt.iri, run.mint_properties("gate:ProviderReference", said).iri, _PROVIDERS)


def confirm(run: Transaction, attempt: Record) -> None:
    run.set_state(attempt.iri, None, UNCONFIRMED)
    run.set_state(attempt.iri, None, _PROVIDERS)


def policy_of(view: View, attempt: Record) -> Policy:
    """The policy under which an attempt was judged."""
    return stored(view, view.record(view.record(attempt["prov:used"])["gate:policy"]))


def queue_return(run: Transaction, attempt: Record, about: Record) -> None:
    tool = policy_of(run.view, attempt).tools.get(run.record(attempt["gate:intent"])["gate:tool"])
    if tool and tool.emitted and tool.emitted.returns and run.record(attempt["prov:used"])["gate:outcome"] == "allow":
        run.set_state(about.iri, about.iri, RETURNING)


def returned(run: Transaction) -> None:
    """Take a record off the queue of those that wait to return, unless another process has done so."""
    waiting = run.get_record(run.command.content["record"], group=RETURNING)
    if waiting is None:
        return
    properties = {
        "gate:attempt": waiting["gate:attempt"],
        "gate:returns": waiting.iri,
        "prov:generatedAtTime": run.received,
    }
    run.mint_properties("gate:Return", properties)
    run.set_state(waiting.iri, None, RETURNING)


def _acceptable(tool: ToolRule | None, arguments: Any, result: Any) -> bool:
    if not (tool and tool.accept):
        return True
    frame = Frame((tool.accept,), arguments)
    frame.bind("result", frame.add(result, {"gate:kind": "result"}))
    return frame.results() == [True]


def observe(run: Transaction) -> None:
    """A failure may have come after the effect, so an attempt that used a key stays unconfirmed through it."""
    content, attempt = run.command.content, unconfirmed_attempt(run)
    intent, policy = run.record(attempt["gate:intent"]), policy_of(run.view, attempt)
    seen = {
        "gate:attempt": attempt.iri,
        "gate:failed": content["failed"],
        "gate:digest": content["digest"],
        "gate:providerId": content["provider_id"] or provider_id_of(run.view, attempt.iri),
        "prov:wasGeneratedBy": attempt.iri,
        "prov:generatedAtTime": run.received,
    }
    outcome, tool, arguments = (
        run.mint_properties("gate:Outcome", seen),
        intent["gate:tool"],
        json.loads(intent["gate:arguments"]),
    )
    usable = content["readable"] and not content["failed"]
    accepted = usable and _acceptable(policy.tools.get(tool), arguments, content["result"])
    if accepted or not attempt.all("gate:uses"):
        confirm(run, attempt)
    elif outcome.get("gate:providerId"):
        run.set_state(attempt.iri, outcome.iri, _PROVIDERS)
    if not accepted:
        queue_return(run, attempt, outcome)
        _forget(run, policy, intent)
    else:
        acceptance = run.mint_properties(
            "gate:Acceptance", {"gate:attempt": attempt.iri, "prov:wasDerivedFrom": outcome.iri}
        )
        queue_return(run, attempt, acceptance)
        run.set_state(tool, acceptance.iri, "done")
        _learn(run, policy, intent["gate:conversation"], tool, arguments, content["result"], acceptance.iri)


def _forget(run: Transaction, policy: Policy, intent: Record) -> None:
    """The same call now fails, or gives no evidence, so what it gave before is no longer the latest."""
    for kind in policy.evidence.values():
        if kind.keep == "latest" and intent["gate:tool"] in kind.tools:
            facts = group("facts", kind.name)
            for slot, iri in list(run.state(group=facts).items()):
                if all(run.record(iri)[name] == intent[name] for name in ("gate:tool", "gate:arguments")):
                    run.set_state(slot, None, facts)


def hear(run: Transaction) -> None:
    content = run.command.content
    _learn(run, declared(run, content["policy"])[1], content["conversation"], PRINCIPAL, {}, {"text": content["text"]})


def _learn(
    run: Transaction,
    policy: Policy,
    conversation: str,
    tool: str,
    arguments: Any,
    result: Any,
    origin: Iri | None = None,
) -> None:
    for kind in (each for each in policy.evidence.values() if tool in each.tools):
        key = name_in(result, kind.key) or name_in(arguments, kind.key)
        properties = {
            "core:name": kind.name,
            "gate:conversation": conversation,
            "gate:tool": tool,
            "gate:key": key,
            "gate:sequence": run.sequence,
            "gate:arguments": canonical(arguments),
            "gate:content": canonical(result),
            "prov:generatedAtTime": run.received,
            "prov:wasDerivedFrom": origin,
        }
        fact = run.mint_properties("gate:Fact", properties).iri
        run.set_state(fact if kind.keep == "all" else canonical(key), fact, group("facts", kind.name))
        if origin:
            run.set_state(fact, fact, group("learnt", origin))
