"""The gate's answer, as its callers see it. It tells an agent nothing of another agent's attempts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from rightful.core.errors import RightfulError
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.gate import records as stored
from rightful.gate.calls import made_by
from rightful.gate.clauses.results import ResultKeys
from rightful.gate.delegation.policies import for_subagent_type
from rightful.gate.implied import CLAUSE_NUMBERS
from rightful.gate.policy import Policy
from rightful.ledger.view import View

AnyRecord = TypeVar("AnyRecord", bound=Record)


@dataclass(frozen=True)
class Clause:
    """The answer to one of the six questions on a call.

    Attributes:
        name: `harness`, `contract`, `binding`, `authority`, `grounds` or `context`.
        state: `pass`, `fail`, `unknown`, `not-required`, or `ask` while it waits for a person.
        says: What holds, or what is missing and how to get it.
        records: The ids of the records behind it.
    """

    name: stored.ClauseName
    state: stored.ClauseState
    says: str
    records: list[str]

    @staticmethod
    def of(clause: stored.Clause, open_view: Callable[[], View], principal: str) -> "Clause":
        """Give what a call's principal may know of one of its clauses. The store is read only if it cites attempts."""
        cited = [*clause.grounds, *clause.was_influenced_by]
        if any(iri.kind in ("Attempt", "Acceptance") for iri in cited):
            view = open_view()
            cited = [iri for iri in cited if not _is_of_another(view, iri, principal)]
        return Clause(
            name=clause.name,
            state=clause.state,
            says=clause.disclosure or clause.description or "",
            records=list(cited),
        )


def _is_of_another(view: View, ground: Iri, principal: str) -> bool:
    """Say whether a ground is another principal's attempt, or the acceptance of one."""
    if ground.kind == "Acceptance":
        acceptance: Iri[stored.Acceptance] = Iri(ground)
        return not made_by(view, view.record(acceptance).attempt, principal)
    return ground.kind == "Attempt" and not made_by(view, Iri(ground), principal)


@dataclass(frozen=True)
class Verdict:
    """The gate's decision on one call. As text, it tells the agent what is missing.

    Attributes:
        outcome: `allow`, `deny` or `ask`.
        tool: The tool's name.
        clauses: The answer on each of the six clauses.
        id: The id of the judgement, which `why` explains.
        attempt: The id of the attempt. The tool may run only if there is one; in shadow there always is.
        request: The id of what a person must answer, after which the same call can be made again.
        shadow: Whether the policy is in shadow, and so is not enforced.
        approver: The role of the approver for whom the call waits, if it waits for one.
        asks_user: Whether the call waits for the end user's yes, which the host passes to `Gate.confirm`.
        screened: Whether the policy's `show` applies, so that the agent may see the result only after `observe`.
    """

    outcome: stored.JudgementOutcome
    tool: str
    clauses: list[Clause]
    id: str
    attempt: str | None
    request: str | None
    shadow: bool
    approver: str | None = None
    asks_user: bool = False
    screened: bool = False

    @staticmethod
    def of(records: Sequence[Record], policy: Policy, open_view: Callable[[], View]) -> "Verdict":
        """Make the verdict from the records of the entry that judged a call, and the policy for its caller."""
        (intent,) = of_class(stored.Intent, records)
        (judgement,) = of_class(stored.Judgement, records)
        attempts = of_class(stored.Attempt, records)
        policy = for_subagent_type(policy, principal=intent.principal, subagent_type=intent.subagent_type)
        rule = policy.rule_for(intent.tool)
        screened = rule is not None and rule.keys_of(ResultKeys).show is not None and not judgement.shadow
        clauses = {
            clause.name: Clause.of(clause, open_view, intent.principal) for clause in of_class(stored.Clause, records)
        }
        request = None
        if judgement.outcome == "ask" and not judgement.shadow:
            request = judgement.repeats or judgement.iri
        return Verdict(
            outcome=judgement.outcome,
            tool=intent.tool,
            clauses=[clauses.get(name) or Clause(name, "not-required", says="", records=[]) for name in CLAUSE_NUMBERS],
            id=judgement.iri,
            attempt=attempts[0].iri if attempts else None,
            request=request,
            shadow=judgement.shadow,
            approver=judgement.role,
            asks_user=bool(judgement.asks_user),
            screened=screened,
        )

    @property
    def reasons(self) -> list[str]:
        """What each clause that stands in the way says. What denies the call comes before any question."""
        denials = [clause.says for clause in self.clauses if clause.state in ("fail", "unknown")]
        questions = [clause.says for clause in self.clauses if clause.state == "ask"]
        return denials + questions

    def __str__(self) -> str:
        sentences = [f"{self.outcome}: {self.tool}.", *self.reasons]
        if self.shadow:
            sentences.insert(0, "(shadow, not enforced)")
        if self.request and self.approver:
            sentences.append(f"A person with the role {self.approver} must answer, and you may not do it for them.")
            sentences.append(f"Call again once they have run: rightful approvals approve {Iri(self.request).short}")
        return " ".join(sentences)


def of_class(cls: type[AnyRecord], records: Sequence[Record]) -> list[AnyRecord]:
    """Pick the records of one class out of an entry's."""
    return [record for record in records if isinstance(record, cls)]


class Stopped(RightfulError):
    """The gate did not let a guarded function run, or keeps its result from the agent.

    Attributes:
        code: `deny` or `ask`; or `withheld` if the tool ran, and its result fails the policy's `show`.
        fields: Holds the gate's verdict, under `verdict`.
    """

    @property
    def verdict(self) -> Verdict:
        """The gate's verdict on the call."""
        verdict = self.fields["verdict"]
        assert isinstance(verdict, Verdict)
        return verdict


def withheld(verdict: Verdict) -> Stopped:
    """Make the error that takes the place of a result which the agent may not see. It tells nothing of that result."""
    # To say which of the two it was would tell the agent whether somebody else's order exists.
    message = (
        f"withheld: {verdict.tool}. It ran, but the policy does not let you see this result. "
        "Either the call failed, or what it found is not for this conversation."
    )
    return Stopped("withheld", message, verdict=verdict)
