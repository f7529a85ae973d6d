"""What came of an attempt. The outcome that was observed and the result that is accepted are separate records, and
only an accepted result is evidence. Not knowing what an attempt did never becomes permission to repeat it."""

import json
from typing import Any

from rightful.core.errors import BadInput
from rightful.core.records import Iri, Record
from rightful.gate.calls import group, name_in
from rightful.gate.frames import Frame
from rightful.gate.policy import PRINCIPAL, Policy, ToolRule, declared
from rightful.ledger import signing
from rightful.ledger.command import canonical
from rightful.ledger.run import Run

RECONCILER = "operator"
UNCONFIRMED = [f"unconfirmed/{n:02x}" for n in range(256)]


def unconfirmed_group(attempt: Iri) -> str:
    return f"unconfirmed/{attempt.run[:2]}"


def keeps_result(policy: Policy, tool: str) -> bool:
    """A result's content is stored only if the policy reads it."""
    return any(tool in kind.tools for kind in policy.evidence.values()) or bool(
        tool in policy.tools and policy.tools[tool].accept
    )


def _unconfirmed(run: Run) -> Record:
    iri = Iri(run.command.content["attempt"])
    if iri not in run.live(group=unconfirmed_group(iri)):
        raise BadInput("not-unconfirmed", f"{iri.short} is not an attempt whose outcome is unconfirmed.")
    return run.record(iri)


def _acceptable(tool: ToolRule | None, arguments: Any, result: Any) -> bool:
    if not (tool and tool.accept):
        return True
    frame = Frame((tool.accept,), arguments)
    frame.bind("result", frame.add(result, {"gate:kind": "result"}))
    return frame.results() == [True]


def observe(run: Run) -> None:
    """A failure may have come after the effect, so an attempt that used a key stays unconfirmed through it."""
    content, attempt = run.command.content, _unconfirmed(run)
    intent, judgement = run.record(attempt["gate:intent"]), run.record(attempt["prov:used"])
    policy = declared(run, run.record(judgement["gate:policy"])["gate:version"])[1]
    seen = {
        "gate:attempt": attempt.iri,
        "gate:failed": content["failed"],
        "gate:digest": content["digest"],
        "gate:providerId": content["provider_id"],
        "prov:wasGeneratedBy": attempt.iri,
        "prov:generatedAtTime": run.received,
    }
    outcome, tool, arguments = run.mint("gate:Outcome", seen), intent["gate:tool"], json.loads(intent["gate:arguments"])
    accepted = not content["failed"] and _acceptable(policy.tools.get(tool), arguments, content["result"])
    if accepted or not attempt.all("gate:uses"):
        run.keep(attempt.iri, None, unconfirmed_group(attempt.iri))
    if accepted:
        acceptance = run.mint("gate:Acceptance", {"gate:attempt": attempt.iri, "prov:wasDerivedFrom": outcome.iri})
        run.keep(tool, acceptance.iri, group("done", intent["gate:conversation"]))
        _learn(run, policy, intent["gate:conversation"], tool, arguments, content["result"], acceptance.iri)


def hear(run: Run) -> None:
    content = run.command.content
    _learn(run, declared(run, content["policy"])[1], content["conversation"], PRINCIPAL, {}, {"text": content["text"]})


def _learn(
    run: Run, policy: Policy, conversation: str, tool: str, arguments: Any, result: Any, origin: Iri | None = None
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
        fact = run.mint("gate:Fact", properties).iri
        run.keep(fact if kind.keep == "all" else canonical(key), fact, group("facts", conversation, kind.name))


def reconcile(run: Run) -> None:
    """Say whether an unconfirmed attempt took effect: on the provider's identifier, or on a person's signature."""
    content = run.command.content
    person = signing.signer(run, RECONCILER) if content.get("by") else None
    attempt = _unconfirmed(run)
    if person and person["core:name"] == run.record(attempt["gate:intent"])["gate:principal"]:
        raise BadInput("own-request", f"{person['core:name']} made this attempt, and cannot reconcile it.")
    if not (person or content.get("provider_id")):
        raise BadInput("no-witness", "Give the provider's identifier, or the name of the person who checked.")
    properties = {
        "gate:attempt": attempt.iri,
        "gate:done": content["done"],
        "gate:providerId": content.get("provider_id"),
        "prov:wasAttributedTo": person.iri if person else None,
        "prov:generatedAtTime": run.received,
    }
    run.mint("gate:Reconciliation", properties)
    run.keep(attempt.iri, None, unconfirmed_group(attempt.iri))
    for key in () if content["done"] else attempt.all("gate:uses"):
        run.keep("attempt", None, key)
