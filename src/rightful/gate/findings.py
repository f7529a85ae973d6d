"""What a check says of a call, and how several findings combine into one."""

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import Literal, NamedTuple, TypeAlias

from rightful.core.iris import Iri
from rightful.gate.records import ClauseState, JudgementOutcome

Otherwise: TypeAlias = Literal["deny", "ask"]
"""What becomes of a call that breaks a rule or a limit."""
_BEST_TO_WORST: tuple[ClauseState, ...] = ("not-required", "pass", "ask", "unknown", "fail")


class Obstacle(NamedTuple):
    """A part of a policy that stands in a call's way. The tools for a policy's author read it."""

    key: str
    """The tool's key, such as `rules` or `after`."""
    name: str
    """The rule, limit or kind of evidence under that key, or else the key again."""
    state: ClauseState
    says: str


class Finding(NamedTuple):
    """One answer on a call."""

    state: ClauseState
    says: tuple[str, ...] = ()
    """Sentences on what holds, or on what is missing and how to get it."""
    grounds: tuple[Iri, ...] = ()
    """The records behind it."""
    disclosures: Mapping[str, str] = MappingProxyType({})
    """For each sentence that tells of other agents' attempts, what the agent hears instead."""
    obstacles: tuple[Obstacle, ...] = ()
    unsaid: tuple[str, ...] = ()
    """Sentences on what passed beside something that is amiss. They are said once a person's yes has settled that."""

    def due_to(self, key: str, name: str | None = None) -> "Finding":
        """Name the part of the policy that gave this finding, if it stands in the way and none is named yet."""
        if self.obstacles or self.state in ("pass", "not-required"):
            return self
        obstacle = Obstacle(key=key, name=name or key, state=self.state, says=" ".join(self.says))
        return self._replace(obstacles=(obstacle,))

    def failed_rules(self) -> tuple[str, ...]:
        """Name the parts of the policy that deny the call, in order."""
        return tuple(sorted({obstacle.name for obstacle in self.obstacles if obstacle.state in ("fail", "unknown")}))

    def disclosure(self) -> str | None:
        """Give what the agent is told, if that is less than the finding says."""
        if self.disclosures.keys().isdisjoint(self.says):
            return None
        return " ".join([self.disclosures.get(sentence, sentence) for sentence in self.says])


NOT_REQUIRED = Finding("not-required")


def found(state: ClauseState, says: str, *grounds: Iri) -> Finding:
    """Make a finding of one sentence."""
    return Finding(state, (says,), grounds)


def confidential(finding: Finding, disclosure: str) -> Finding:
    """Keep the one sentence of a finding for the operator, and tell the agent the disclosure instead."""
    (sentence,) = finding.says
    return finding._replace(disclosures={sentence: disclosure})


def combine(findings: Iterable[Finding]) -> Finding:
    """Give the worst state, with all the grounds. If anything is amiss, what passed goes unsaid."""
    findings = list(findings)
    if not findings:
        return NOT_REQUIRED
    if len(findings) == 1:
        return findings[0]
    worst = max({finding.state for finding in findings}, key=_BEST_TO_WORST.index)
    says: list[str] = []
    unsaid: list[str] = []
    grounds: list[Iri] = []
    disclosures: dict[str, str] = {}
    obstacles: list[Obstacle] = []
    for finding in findings:
        if worst == "pass" or finding.state != "pass":
            says += finding.says
        else:
            unsaid += finding.says
        unsaid += finding.unsaid
        grounds += finding.grounds
        disclosures.update(finding.disclosures)
        obstacles += finding.obstacles
    return Finding(
        state=worst,
        says=tuple(says),
        grounds=tuple(dict.fromkeys(grounds)),
        disclosures=disclosures,
        obstacles=tuple(obstacles),
        unsaid=tuple(unsaid),
    )


def outcome_of(findings: Iterable[Finding]) -> JudgementOutcome:
    """Judge a call by its clauses. Any failure or unknown denies, any question asks, and only a pass allows."""
    states = {finding.state for finding in findings}
    if "fail" in states or "unknown" in states:
        return "deny"
    if "ask" in states:
        return "ask"
    if "pass" in states:
        return "allow"
    return "deny"
