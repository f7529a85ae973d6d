"""Assessing a contract, and what users receive of that. `Calls.assess` documents the arguments."""

from dataclasses import dataclass

from rightful.contracts import issuance
from rightful.core.errors import BadInput
from rightful.gate import records, state
from rightful.gate.commands import ASSESS, AssessContent
from rightful.gate.delegation.lineage import root_of
from rightful.gate.fulfilment.describe import FINDING_IN_WORDS, traces_of
from rightful.gate.fulfilment.steps import steps_of
from rightful.gate.verdicts import of_class
from rightful.ledger.command import Command, salted_receipt
from rightful.ledger.reasons import checked_name
from rightful.ledger.session import Session


@dataclass(frozen=True)
class ObligationFinding:
    """What was found of one success criterion, or of a constraint that a call broke.

    Attributes:
        reference: The criterion or the constraint.
        finding: `fulfilled`, `broken` or `unknown`.
        says: Why, or what is missing. It holds no value of a result.
        traces: The rule with the values that it read, once for each result.
        results: The ids of those results, by which they can be retracted.
    """

    reference: str
    finding: records.FulfilmentFinding
    says: str
    traces: list[str]
    results: list[str]


@dataclass(frozen=True)
class Fulfilment:
    """Whether a contract was fulfilled in a conversation. It is true only if it was.

    Attributes:
        finding: `fulfilled`, `broken`, or `unknown` while it is neither.
        contract: The contract's identity.
        conversation: The conversation's name.
        says: What keeps it from being fulfilled whatever the calls return, if anything does.
        obligations: The finding on each criterion, and on each constraint that was broken.
        id: The id that `why` explains, if the finding was recorded.
    """

    finding: records.FulfilmentFinding
    contract: str
    conversation: str
    says: str | None
    obligations: list[ObligationFinding]
    id: str | None

    def __bool__(self) -> bool:
        return self.finding == "fulfilled"

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def lines(self) -> list[str]:
        """Give the finding in words, with the finding on each obligation below it."""
        lines = [f"{FINDING_IN_WORDS[self.finding].capitalize()}. {self.says or ''}".rstrip()]
        for obligation in self.obligations:
            lines.append(f"  {FINDING_IN_WORDS[obligation.finding]}: {obligation.reference}. {obligation.says}")
            lines += [f"    {trace}" for trace in obligation.traces]
        return lines


def assess(session: Session, contract_id: str, conversation: str, *, record: bool) -> Fulfilment:
    """Find whether a contract is fulfilled. With `record`, this writes."""
    subject = state.conversation_subject(root_of(checked_name("conversation", conversation)))
    contract = issuance.require(session.view(), contract_id)

    def command() -> Command:
        with session.journal().reading():
            steps = steps_of(session.view(), subject)
        if record and not steps:
            raise BadInput("unknown-conversation", f"No call has run in a conversation named {conversation!r}.")
        content = AssessContent(contract=contract.identity, steps=steps)
        return ASSESS.command(subject, content, receipt=salted_receipt(session.now()))

    if record:
        minted = session.writer().submit_now(command).records
    else:
        minted = session.writer().dry_run(command).records
    (fulfilment,) = of_class(records.Fulfilment, minted)
    view = session.view()
    obligations = [
        ObligationFinding(
            reference=found.name,
            finding=found.finding,
            says=found.description or "",
            traces=traces_of(view, found),
            results=[ground for ground in found.grounds if ground.kind == "MeasuredResult"],
        )
        for found in of_class(records.ObligationFinding, minted)
    ]
    return Fulfilment(
        finding=fulfilment.finding,
        contract=contract.identity,
        conversation=fulfilment.conversation,
        says=fulfilment.description,
        obligations=obligations,
        id=fulfilment.iri if record else None,
    )
