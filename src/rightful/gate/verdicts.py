"""The gate's answer, as its callers see it. It tells an agent nothing of another agent's attempts."""

from collections.abc import Sequence
from dataclasses import dataclass

from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.gate.calls import made_by
from rightful.ledger.view import View


@dataclass(frozen=True)
class Clause:
    """`state` is `pass`, `fail`, `unknown`, `not-required`, or `ask` while it waits for a person."""

    name: str
    state: str
    says: str
    records: list[str]

    @staticmethod
    def of(clause: Record, view: View, principal: str) -> "Clause":
        """Give what a call's principal may know of one of its clauses."""
        return Clause(
            name=clause["core:name"],
            state=clause["gate:state"],
            says=clause.get("core:disclosure") or clause.get("core:description") or "",
            records=[ground for ground in clause.grounds if not _is_of_another(view, ground, principal)],
        )


def _is_of_another(view: View, ground: Iri, principal: str) -> bool:
    """Say whether a ground is another principal's attempt, or the acceptance of one."""
    if ground.kind == "Acceptance":
        return not made_by(view, view.record(ground)["gate:attempt"], principal)
    return ground.kind == "Attempt" and not made_by(view, ground, principal)


@dataclass(frozen=True)
class Verdict:
    """`outcome` is `allow`, `deny` or `ask`. The tool may run only if there is an `attempt`; in shadow there is.

    `request` is what a person answers, after which the same call can be made again.
    """

    outcome: str
    tool: str
    clauses: list[Clause]
    id: str
    attempt: str | None
    request: str | None
    shadow: bool

    @staticmethod
    def of(records: Sequence[Record], view: View) -> "Verdict":
        last = {each.type: each for each in records}
        judgement, attempt = last["gate:Judgement"], last.get("gate:Attempt")
        principal = last["gate:Intent"]["gate:principal"]
        clauses = [Clause.of(record, view, principal) for record in records if record.type == "gate:Clause"]
        outcome, shadow = judgement["gate:outcome"], judgement["gate:shadow"]
        request = (judgement.get("gate:repeats") or judgement.iri) if outcome == "ask" and not shadow else None
        tool = last["gate:Intent"]["gate:tool"]
        return Verdict(outcome, tool, clauses, judgement.iri, attempt.iri if attempt else None, request, shadow)

    @property
    def reasons(self) -> list[str]:
        return [each.says for each in self.clauses if each.state in ("fail", "unknown", "ask")]

    def __str__(self) -> str:
        """For the agent: what is missing, so that it can get it and try again."""
        said = self.reasons
        if self.request:
            said.append(f"Call again once a person has run: rightful approvals approve {Iri(self.request).short}")
        return " ".join([f"{'(shadow, not enforced) ' * self.shadow}{self.outcome}: {self.tool}.", *said])
