"""The gate's answer, as its callers see it."""

from collections.abc import Sequence
from dataclasses import dataclass

from rightful.core.records import Iri, Record


@dataclass(frozen=True)
class Clause:
    """`state` is `pass`, `fail`, `unknown`, `not-required`, or `ask` while it waits for a person."""

    name: str
    state: str
    says: str
    records: list[str]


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
    def of(records: Sequence[Record]) -> "Verdict":
        last = {each.type: each for each in records}
        judgement, attempt = last["gate:Judgement"], last.get("gate:Attempt")
        clauses = [
            Clause(each["core:name"], each["gate:state"], each.get("core:description") or "", list(each.grounds))
            for each in records
            if each.type == "gate:Clause"
        ]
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
