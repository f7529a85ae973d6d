"""The six clauses. Each reads, and mints nothing."""

from rightful.contracts.requests import Allow, Deny, Outcome, Request
from rightful.core.errors import BadInput, Damaged
from rightful.core.records import Record
from rightful.gate.calls import CLAUSES, NOT_REQUIRED, Call, Finding, found
from rightful.gate.grounds import grounds
from rightful.gate.patterns import hint, matched
from rightful.gate.policy import Policy, ToolRule, declared
from rightful.ledger.cones import require_intact
from rightful.ledger.reasons import checked_name
from rightful.ledger.transaction import Transaction


def evaluate(run: Transaction, policy: Policy, call: Call) -> dict[str, Finding]:
    """Answer the six clauses. One that rests on a damaged entry is unknown, and a damaged policy is an error."""
    findings = dict.fromkeys(CLAUSES, NOT_REQUIRED)
    tool = policy.tools.get(call.tool)
    if tool is None:
        return findings | {"harness": found("fail", f"The policy does not name {call.tool}.")}
    # This covers all that the decision goes on to read, a person's approval included. The policy was read before.
    run.view.distrust_cache()
    declared(run, run.command.content["policy"])

    findings["harness"] = harness(tool, call)
    try:
        findings |= _intact(run, {"grounds": grounds(run, policy, tool, call)})
    except Damaged as damage:
        findings["grounds"] = found("unknown", damage.message)
    contractual = ("contract", "binding", "authority") if tool.contract else ("authority",)
    for names, clauses in ((contractual, _contracts), (("context",), _context)):
        try:
            findings |= _intact(run, clauses(run, tool, call))
        except (BadInput, Damaged) as error:
            findings |= dict.fromkeys(names, found("unknown", error.message))
    return findings


def _intact(run: Transaction, findings: dict[str, Finding]) -> dict[str, Finding]:
    """Give the findings back, unless one that could let the call run has a damaged entry in its cone."""
    hopeful = [finding for finding in findings.values() if finding.state in ("pass", "ask")]
    # `check_emitted` has followed an action's cone, together with those of its entity's other actions.
    roots = [iri for finding in hopeful for iri in finding.grounds if iri.kind != "Action"]
    if roots:
        require_intact(run.view, run.subject.name, roots)
    return findings


def harness(tool: ToolRule, call: Call) -> Finding:
    if call.barred:
        return found("fail", call.barred)
    match = matched(tool.commands, tool.paths, call.arguments, call.places)
    if match and match.state != "pass":
        return match
    if tool.mode == "deny" and not match:
        return found("fail", f"The policy denies {call.tool}.{hint(tool.commands, tool.paths)}")
    if tool.definition and call.definition is None:
        return found("unknown", f"The policy pins the definition of {call.tool}, and none was given to compare.")
    if tool.definition and call.definition != tool.definition:
        return found("fail", f"The definition of {call.tool} has changed since it was pinned.")
    if match:
        return match
    if tool.mode == "ask":
        return found("ask", f"The policy asks a person about {call.tool}.")
    return found("pass", f"The policy allows {call.tool}{', and its definition is unchanged' * bool(tool.definition)}.")


def _filled(template: str, tool: ToolRule, call: Call) -> str:
    entity = call.name_in(tool.entity) if tool.entity else call.tool
    if entity is None:
        raise BadInput("no-entity", f"The argument {tool.entity} must name the entity.")
    return checked_name("entity", template.replace("{entity}", entity))


def _ruled(outcome: Outcome, *records: Record) -> Finding:
    iris = (each.iri for each in records)
    if isinstance(outcome, Allow):
        return found("pass", outcome.text, *iris)
    return found("fail" if isinstance(outcome, Deny) else "unknown", f"{outcome.reason}: {outcome.text}", *iris)


def _contracts(run: Transaction, tool: ToolRule, call: Call) -> dict[str, Finding]:
    """A tool that needs the contract needs binding and authority too."""
    if not (tool.contract or tool.authority):
        return {}
    request, findings = Request(call.principal, tool.action or call.tool, _filled(tool.resource, tool, call)), {}
    from rightful.contracts import issuance
    from rightful.contracts.authorization import authorize, policy_cut
    from rightful.contracts.binding import binding_valid, realisation
    from rightful.contracts.decisions import contract_permits
    from rightful.contracts.grants import authority_cut

    contract = issuance.require(run, tool.contract.id, "con:Contract") if tool.contract else None
    if contract and tool.contract:
        issued = issuance.issuances_of(run, contract)[:1]
        findings["contract"] = _ruled(contract_permits(contract, next(iter(issued), None), request), contract, *issued)
        realised = realisation(run, contract, request.action, tool.contract.environment)
        findings["binding"] = _ruled(binding_valid(realised, run.received), *realised.bindings)
    held, rules = authority_cut(run, request), policy_cut(run, request.action, contract)
    return findings | {
        "authority": _ruled(authorize(held, rules, request, run.received), *held.grounds, *rules.grounds)
    }


def _context(run: Transaction, tool: ToolRule, call: Call) -> dict[str, Finding]:
    if not tool.context:
        return {}
    from rightful.memory.branches import Branch, full_name
    from rightful.memory.transitions import orientation_of
    from rightful.memory.validity import standing

    branch = Branch(run, full_name(tool.context.branch))
    key = _filled(tool.context.topic, tool, call), _filled(tool.context.scope, tool, call)
    reply = branch.latest("id", call.decision) if call.decision else None
    if reply is None or reply.type != "mem:Reply" or (reply["mem:topic"], reply["mem:scope"]) != key:
        return {"context": found("fail", f"Name a decision of {branch.name} on {key[0]}, in the scope {key[1]}.")}
    belief, dissent = branch.latest("mem:Belief", *key), branch.latest("mem:Dissent", *key)
    faults = {
        f"Its stance is {reply['mem:stance']}.": reply["mem:stance"] != "answer",
        "The claim has been revised since.": belief is None or belief.iri not in reply.grounds,
        "Its grounds need review.": not standing(branch, reply).sound,
        "The orientation has changed since.": orientation_of(branch).iri != reply["mem:orientation"],
        "There has been dissent since.": bool(dissent and branch.place(dissent) > branch.place(reply)),
    }
    said = " ".join(text for text, holds in faults.items() if holds)
    return {"context": found("fail" if said else "pass", said or "The decision's packet is current.", reply.iri)}
