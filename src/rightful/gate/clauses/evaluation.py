"""Answering all the clauses on one call. A clause that rests on a damaged entry is unknown."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

from rightful.core.iris import Iri
from rightful.gate.charges import Bill
from rightful.gate.clauses import CLAUSES
from rightful.gate.clauses.check import ClauseDefinition, Inquiry
from rightful.gate.evidence.blocks import require_intact_for
from rightful.gate.findings import NOT_REQUIRED, Finding, combine, found
from rightful.gate.records import ClauseName

Findings: TypeAlias = dict[ClauseName, Finding]
"""The answer on each clause, in the order of `CLAUSES`."""

_NONE_REQUIRED: Findings = {clause.name: NOT_REQUIRED for clause in CLAUSES}


def refusal(says: str) -> Findings:
    """Answer the clauses on a call that cannot be judged at all, such as one to a tool that the policy lacks."""
    findings = dict(_NONE_REQUIRED)
    findings["harness"] = found("fail", says).due_to("mode")
    return findings


def evaluate(inquiry: Inquiry) -> Findings:
    """Answer the clauses on a call."""
    findings = dict(_NONE_REQUIRED)
    for group in inquiry.tool.required_clauses:
        findings.update(_evaluate_together(group, inquiry))
    return findings


def _evaluate_together(clauses: Sequence[ClauseDefinition], inquiry: Inquiry) -> Findings:
    try:
        findings = {clause.name: _evaluate_clause(clause, inquiry) for clause in clauses}
        _require_intact_grounds(inquiry, findings.values())
    except clauses[0].unknown_on as error:
        return {clause.name: found("unknown", error.message).due_to(clause.name) for clause in clauses}
    return findings


def _evaluate_clause(clause: ClauseDefinition, inquiry: Inquiry) -> Finding:
    findings: list[Finding] = []
    for check in clause.checks:
        for finding in check.evaluate(inquiry.tool, inquiry):
            findings.append(finding.due_to(check.main_key))
    return combine(findings)


def _require_intact_grounds(inquiry: Inquiry, findings: Iterable[Finding]) -> None:
    """Raise `Damaged` if a finding that could let the call run has a damaged entry in its cone."""
    roots: list[Iri] = []
    for finding in findings:
        if finding.state in ("pass", "ask"):
            # `emitted.py` has followed an action's cone, together with those of its entity's other actions.
            roots += [ground for ground in finding.grounds if ground.kind != "Action"]
    if roots:
        require_intact_for(inquiry.transaction, inquiry.call.tool, roots)


def bill_for(inquiry: Inquiry) -> Bill:
    """Work out what a call spends by running."""
    bill = Bill()
    for check in inquiry.tool.checks:
        check.spend(inquiry.tool, inquiry, bill)
    return bill
