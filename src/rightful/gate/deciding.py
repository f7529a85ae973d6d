"""Judging a call.

The judgement and, if the tool is to run, its attempt are one entry. The attempt's bill commits with it.
"""

from collections.abc import Callable
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from rightful.core.iris import Iri
from rightful.gate import clients, records, state
from rightful.gate.asking import Asking
from rightful.gate.budgets import prompts
from rightful.gate.budgets.tallies import send_step
from rightful.gate.calls import Call
from rightful.gate.charges import Bill, send_bill
from rightful.gate.clauses import evaluation
from rightful.gate.clauses.budget import step_of_call
from rightful.gate.clauses.check import Inquiry
from rightful.gate.clauses.evaluation import Findings
from rightful.gate.clauses.needs import needed_facts
from rightful.gate.clauses.results import has_rules_on_result
from rightful.gate.commands import DECIDE, DecideContent, TallyContent
from rightful.gate.conversations import NAME_ONE
from rightful.gate.delegation.attempts import send_to_root
from rightful.gate.delegation.policies import for_call
from rightful.gate.evidence import blocks, lookups, marks
from rightful.gate.findings import NOT_REQUIRED, outcome_of
from rightful.gate.implied import CLAUSE_NUMBERS
from rightful.gate.outcomes import lookup_of
from rightful.gate.policy import Policy, ToolRule, policy_record, stored_policy
from rightful.gate.toolset.access import ToolAccess
from rightful.ledger.command import Command, canonical, salted_receipt
from rightful.ledger.transaction import Transaction

if TYPE_CHECKING:
    from rightful.ledger.loads.knowledge import Knowledge

_RARELY_USED = (
    "merged_with",
    "versions",
    "sandbox",
    "sandbox_terms",
    "prompts",
    "files",
    "agent_names_decision",
    "began",
    "server",
)
"""The fields of a call that are stored only if they have a value."""


def decide_command(version: str, call: Call, now: datetime) -> Command:
    """Make the command that judges a call under one version of a policy."""
    fields = call._asdict()
    for rarely_used in _RARELY_USED:
        if not fields[rarely_used]:
            del fields[rarely_used]
    content = DecideContent(policy=version, call=fields)
    return DECIDE.command(state.conversation_subject(call.conversation), content, receipt=salted_receipt(now))


def decide(
    transaction: Transaction[DecideContent],
    *,
    watcher: Callable[[Findings], None] | None = None,
    knowledge: "Knowledge | None" = None,
) -> None:
    """Write the judgement on a call, and its attempt if it may run. A damaged policy is an error.

    A `watcher` is given the findings, which hold more than is stored. Only a gate with no store has one, or is
    given the `knowledge` that its rules read.
    """
    version = transaction.command.content["policy"]
    call = Call(**transaction.command.content["call"])
    stored = policy_record(transaction, version)
    policy = for_call(transaction, stored_policy(transaction.view, stored), call)
    tool = terms_for(transaction, policy, call)

    inquiry = None
    asking = None
    if tool is None:
        findings = evaluation.refusal(policy.why_no_terms(call.tool))
    else:
        _distrust_cache(transaction, version)
        inquiry = Inquiry(transaction, policy=policy, tool=tool, call=call, knowledge=knowledge)
        asking = Asking(inquiry)
        findings = asking.with_answers(findings_on(inquiry))
    if delegation := state.delegation_of(transaction, transaction.subject.name):
        findings["harness"] = findings["harness"]._replace(grounds=(delegation, *findings["harness"].grounds))
    if watcher:
        watcher(findings)
    outcome = outcome_of(findings.values())
    will_run = outcome == "allow" or policy.shadow
    # The plan reads other subjects, so it comes before the first record.
    plan = plan_attempt(transaction, inquiry, policy=policy, call=call) if will_run else None
    exposes_client = will_run and clients.is_first_try(transaction, call)

    intent = mint_intent(transaction, call)
    asks = asking if outcome == "ask" else None
    judgement = records.Judgement(
        intent=intent.iri,
        policy=stored.iri,
        outcome=outcome,
        shadow=policy.shadow,
        role=asks.role if asks else None,
        asks_user=True if asks and asks.asks_user else None,
        digest=asks.basis if asks else None,
        repeats=asks.open_request() if asks else None,
        generated_at_time=transaction.received,
        was_derived_from=(intent.iri, *_mint_clauses(transaction, call.tool, findings)),
    )
    transaction.index(transaction.mint(judgement))
    if inquiry:
        _rest_on_loads(inquiry, findings)
    if asking:
        asking.update_requests(judgement)
    # Nobody at a client can answer for an approver of another role, so such a call is not put to them.
    if call.prompts and tool and asks and not will_run and (asks.role is None or tool.confirmable):
        prompts.count(transaction, call, judgement)
    if plan:
        prompts.note_attempt(transaction, call)
        attempt = start_attempt(transaction, judgement, intent=intent, policy=policy, plan=plan)
        send_to_root(transaction, call.tool, attempt)
        if exposes_client:
            clients.send_exposure(transaction, call, attempt)


def terms_for(transaction: Transaction, policy: Policy, call: Call) -> ToolRule | None:
    """Give the terms on which a call is judged: the policy's or, for a tool that it does not list, a grant's."""
    if rule := policy.rule_for(call.tool):
        return rule
    access = ToolAccess(transaction, transaction.subject.name, tool=call.tool, principal=call.principal)
    return access.rule_under(policy)


def findings_on(inquiry: Inquiry) -> Findings:
    """Answer the clauses, unless the call lacks the conversation or a session fact that its terms depend on."""
    policy = inquiry.policy
    if not inquiry.call.in_conversation and policy.needs_conversation(inquiry.call.tool, inquiry.tool):
        return evaluation.refusal(NAME_ONE)
    if wanted := policy.session_facts_of(inquiry.tool):
        missing = wanted.difference(state.session_facts(inquiry.transaction, inquiry.transaction.subject.name))
        if missing:
            names = ", ".join(sorted(missing))
            return evaluation.refusal(f"This conversation lacks the session fact {names}, which the host must give.")
    return evaluation.evaluate(inquiry)


def _distrust_cache(transaction: Transaction, version: str) -> None:
    """Have all that the decision goes on to read checked against the journal, a person's approval included."""
    transaction.view.distrust_cache()
    # The policy was read before that, so it is read again.
    policy_record(transaction, version)


def mint_intent(transaction: Transaction, call: Call) -> records.Intent:
    """Write what a call asks for."""
    intent = records.Intent(
        principal=call.principal,
        conversation=call.conversation,
        tool=call.tool,
        arguments=canonical(call.arguments),
        digest=call.digest,
        subagent=call.subagent,
        subagent_type=call.subagent_type,
        sandbox=call.sandbox,
        sandbox_terms=canonical(call.sandbox_terms) if call.sandbox_terms else None,
        generated_at_time=transaction.received,
    )
    return transaction.mint(intent)


def _rest_on_loads(inquiry: Inquiry, findings: Findings) -> None:
    """Write that the conversation rests on the loads that were cited, so that it sees their retraction."""
    cited = [ground for ground in findings["grounds"].grounds if ground.kind == "Load"]
    if cited:
        from rightful.ledger.loads.knowledge import rest_on

        rest_on(inquiry.transaction, [graph for graph in inquiry.knowledge.in_force if graph.record.iri in cited])


def _mint_clauses(transaction: Transaction, tool: str, findings: Findings) -> list[Iri[records.Clause]]:
    """Write the clauses that were required. `implied.py` gives the others when the entry is read."""
    minted = []
    for name, finding in findings.items():
        if finding == NOT_REQUIRED:
            continue
        # An attempt is an activity, and PROV-O lets a record be derived from entities alone.
        attempts: list[Iri[records.Attempt]] = [Iri(ground) for ground in finding.grounds if ground.kind == "Attempt"]
        grounds = [ground for ground in finding.grounds if ground.kind != "Attempt"]
        clause = records.Clause(
            name=name,
            state=finding.state,
            description=" ".join(finding.says) or None,
            disclosure=finding.disclosure(),
            was_derived_from=blocks.cited(transaction, tool, grounds),
            was_influenced_by=tuple(attempts),
            failed_rule=finding.failed_rules(),
        )
        minted.append(transaction.mint_numbered(clause, CLAUSE_NUMBERS[name]).iri)
    return minted


class Plan(NamedTuple):
    """What an attempt will spend and remember."""

    bill: Bill
    horizon: int | None
    """For a lookup, see `evidence/marks.py`."""
    needed: tuple[Iri[records.Fact], ...]
    """The evidence that the rules on its result may read."""
    step: TallyContent | None
    """What it adds to its conversation's totals, if the policy keeps any."""


def plan_attempt(transaction: Transaction, inquiry: Inquiry | None, *, policy: Policy, call: Call) -> Plan:
    """Work out what a call spends and remembers by running. It has no inquiry if the policy has no terms for it."""
    horizon = None
    # A call in no conversation has nowhere to leave evidence.
    if call.in_conversation and policy.kinds_from(call.tool):
        horizon = marks.horizon(transaction)
    step = step_of_call(inquiry, policy=policy, call=call)
    if inquiry is None:
        return Plan(bill=Bill(), horizon=horizon, needed=(), step=step)
    needed = needed_facts(inquiry).values() if has_rules_on_result(inquiry.tool) else ()
    return Plan(
        bill=evaluation.bill_for(inquiry), horizon=horizon, needed=tuple(fact.iri for fact in needed), step=step
    )


def start_attempt(
    transaction: Transaction, judgement: records.Judgement, *, intent: records.Intent, policy: Policy, plan: Plan
) -> Iri[records.Attempt]:
    """Write a call's attempt, open its lookup if it is one, and send its bill."""
    attempt = records.Attempt(
        intent=intent.iri,
        used=judgement.iri,
        uses=tuple(plan.bill.keys),
        marks=tuple(plan.bill.marks),
        needed=plan.needed,
        sequence=None if plan.horizon is None else transaction.sequence,
        horizon=plan.horizon,
        started_at_time=transaction.received,
    )
    transaction.mint(attempt)
    state.add_attempt(transaction, intent.tool, attempt.iri)
    if lookup := lookup_of(attempt, intent, policy):
        lookups.begin(transaction, lookup)
    send_bill(transaction, attempt.iri, plan.bill)
    if plan.step:
        send_step(transaction, {**plan.step, "attempt": attempt.iri})
    return attempt.iri
