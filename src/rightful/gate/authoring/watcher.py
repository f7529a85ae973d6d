"""Watching a gate that has no store, for what a verdict does not tell: which parts of the policy stood in the way.

It is the ordinary gate, on the ordinary write path. Two of the handlers report to the watcher, and that is all.
"""

from collections import ChainMap
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from rightful.gate import commands, deciding, outcomes, records
from rightful.gate.clauses.evaluation import Findings
from rightful.gate.findings import Obstacle
from rightful.gate.service import Gate
from rightful.gate.verdicts import Stopped, Verdict, of_class
from rightful.ledger.revisions import ModuleHandler
from rightful.ledger.session import Session
from rightful.ledger.transaction import Transaction

if TYPE_CHECKING:
    from rightful.ledger.loads.knowledge import Knowledge


class Observed(NamedTuple):
    """What a policy made of a result."""

    accepted: bool
    withheld: bool
    """Whether it fails `show`, even if the policy is in shadow."""
    not_done: bool
    """Whether it meets `not-done`."""
    says: str
    """Why it is withheld, or else why it is not accepted."""


class Watcher:
    """Watches the decisions and outcomes that are written through a session in memory.

    With `knowledge`, rules read that and not the session's loads, so that many sessions can share one large graph.
    """

    def __init__(self, session: Session, knowledge: "Knowledge | None" = None) -> None:
        self._findings: Findings = {}
        self._outcome: records.Outcome | None = None
        self._accepted = False
        self._not_done = False
        decide = partial(deciding.decide, watcher=self._keep_findings, knowledge=knowledge)
        watched = {
            commands.DECIDE.name: ModuleHandler("gate", decide),
            commands.OUTCOME.name: ModuleHandler("gate", self._keep_outcome),
        }
        writer = session.writer()
        writer.handlers = ChainMap(watched, writer.handlers)  # type: ignore[arg-type]

    def _keep_findings(self, findings: Findings) -> None:
        self._findings = findings

    def _keep_outcome(self, transaction: Transaction[commands.OutcomeContent]) -> None:
        outcomes.observe(transaction)
        (self._outcome,) = of_class(records.Outcome, transaction.minted)
        self._accepted = bool(of_class(records.Acceptance, transaction.minted))
        self._not_done = bool(of_class(records.Reconciliation, transaction.minted))

    def obstacles(self) -> list[Obstacle]:
        """List what gave the latest call its outcome. If anything denies it, what would only have asked is left out."""
        obstacles = [obstacle for finding in self._findings.values() for obstacle in finding.obstacles]
        return [obstacle for obstacle in obstacles if obstacle.state != "ask"] or obstacles

    def sentences(self) -> list[str]:
        """List all that the clauses say of the latest call, with the values that its rules read."""
        return [sentence for finding in self._findings.values() for sentence in finding.says]

    def observe(self, gate: Gate, verdict: Verdict, result: Any, *, failed: bool = False) -> Observed:
        """Write what came of an attempt, and say what the policy made of it."""
        with suppress(Stopped):
            gate.observe(verdict, result, failed=failed)
        assert self._outcome
        says = self._outcome.description or ""
        return Observed(
            accepted=self._accepted, withheld=bool(self._outcome.withheld), not_done=self._not_done, says=says
        )
