"""Judging a call.

The judgement and, if the tool is to run, its attempt are one entry. The attempt's charges commit with it.
"""

from datetime import datetime

from rightful.core.iris import Iri
from rightful.gate import records, state
from rightful.gate.approvals import REQUESTS, exact_call
from rightful.gate.calls import Call
from rightful.gate.charges import Bill, send_bill
from rightful.gate.clauses import evaluation
from rightful.gate.clauses.check import Inquiry
from rightful.gate.clauses.evaluation import Findings
from rightful.gate.commands import DECIDE, DecideContent
from rightful.gate.findings import Finding, combine, found, outcome_of
from rightful.gate.policy import policy_record, stored_policy
from rightful.ledger.command import Command, canonical, salted_receipt
from rightful.ledger.records import Approval
from rightful.ledger.transaction import Transaction
from rightful.provenance.approvals import life_cycle


def decide_command(version: str, call: Call, now: datetime) -> Command:
    """Make the command that judges a call under one version of a policy."""
    content = DecideContent(policy=version, call=call._asdict())
    return DECIDE.command(state.conversation_subject(call.conversation), content, receipt=salted_receipt(now))


def decide(transaction: Transaction[DecideContent]) -> None:
    """Write the judgement on a call, and its attempt if it may run. A damaged policy is an error."""
    version = transaction.command.content["policy"]
    call = Call(**transaction.command.content["call"])
    stored = policy_record(transaction, version)
    policy = stored_policy(transaction.view, stored)
    tool = policy.tools.get(call.tool)
    request_slot = exact_call(version, call.digest)

    inquiry = None
    if tool is None:
        findings = evaluation.unnamed_tool(call.tool)
    else:
        _distrust_cache(transaction, version)
        inquiry = Inquiry(transaction, policy=policy, tool=tool, call=call)
        findings = evaluation.evaluate(inquiry)

    answer = life_cycle.standing_answer(transaction, REQUESTS, call=request_slot, now=transaction.received)
    confirmed_in = call.confirmed if tool and tool.confirmable else None
    findings = _with_answer(findings, answer=answer, confirmed_in=confirmed_in)
    outcome = outcome_of(findings.values())
    will_run = outcome == "allow" or policy.shadow
    # The bill reads other subjects, so it comes before the first record.
    bill = evaluation.bill_for(inquiry) if inquiry and will_run else Bill()

    intent = _mint_intent(transaction, call)
    clauses = _mint_clauses(transaction, findings)
    role = None
    open_request = None
    if tool and outcome == "ask":
        role = tool.approver
        open_request = life_cycle.find_open(transaction, REQUESTS, slot=request_slot, now=transaction.received)
    judgement = records.Judgement(
        intent=intent.iri,
        policy=stored.iri,
        outcome=outcome,
        shadow=policy.shadow,
        role=role,
        repeats=open_request.iri if open_request else None,
        generated_at_time=transaction.received,
        was_derived_from=(intent.iri, *clauses),
    )
    transaction.index(transaction.mint(judgement))
    _update_requests(transaction, judgement, request_slot)
    if will_run:
        _start_attempt(transaction, judgement, tool=call.tool, bill=bill)


def _distrust_cache(transaction: Transaction, version: str) -> None:
    """Have all that the decision goes on to read checked against the journal, a person's approval included."""
    transaction.view.distrust_cache()
    # The policy was read before that, so it is read again.
    policy_record(transaction, version)


def _with_answer(findings: Findings, *, answer: Approval | None, confirmed_in: str | None) -> Findings:
    """Let a person's yes settle the clauses that ask. A denial stops the call even if the policy no longer asks."""
    asking = [name for name, finding in findings.items() if finding.state == "ask"]
    answered = dict(findings)
    if answer and answer.verdict == "denied":
        denial = found("fail", "A person denied this call.", answer.iri)
        for name in asking or ["harness"]:
            answered[name] = combine([findings[name], denial])
    elif answer:
        for name in asking:
            answered[name] = _settled(findings[name], "A person approved it.", answer.iri)
    elif confirmed_in:
        for name in asking:
            answered[name] = _settled(findings[name], f"A person confirmed it in {confirmed_in}.")
    return answered


def _settled(finding: Finding, says: str, *grounds: Iri) -> Finding:
    return finding._replace(state="pass", says=(*finding.says, says), grounds=(*finding.grounds, *grounds))


def _mint_intent(transaction: Transaction, call: Call) -> records.Intent:
    intent = records.Intent(
        principal=call.principal,
        conversation=call.conversation,
        tool=call.tool,
        arguments=canonical(call.arguments),
        digest=call.digest,
        generated_at_time=transaction.received,
    )
    return transaction.mint(intent)


def _mint_clauses(transaction: Transaction, findings: Findings) -> list[Iri[records.Clause]]:
    minted = []
    for name, finding in findings.items():
        clause = records.Clause(
            name=name,
            state=finding.state,
            description=" ".join(finding.says) or None,
            disclosure=finding.disclosure(),
            was_derived_from=finding.grounds,
        )
        minted.append(transaction.mint(clause).iri)
    return minted


def _update_requests(transaction: Transaction, judgement: records.Judgement, slot: str) -> None:
    """Open a request for a call that asks for the first time, and close that of a call which is allowed."""
    if judgement.outcome == "ask" and not judgement.repeats and not judgement.shadow:
        life_cycle.open_request(transaction, REQUESTS, slot=slot, request=judgement)
    elif judgement.outcome == "allow":
        # This holds even if it needed nobody: an answer to an earlier request would let the call be made twice.
        life_cycle.forget_answer(transaction, REQUESTS, call=slot)
        life_cycle.close_request(transaction, REQUESTS, slot=slot)


def _start_attempt(transaction: Transaction, judgement: records.Judgement, *, tool: str, bill: Bill) -> None:
    attempt = records.Attempt(
        intent=judgement.intent,
        used=judgement.iri,
        uses=tuple(bill.keys),
        started_at_time=transaction.received,
    )
    transaction.mint(attempt)
    state.add_attempt(transaction, tool, attempt.iri)
    send_bill(transaction, attempt.iri, bill)
