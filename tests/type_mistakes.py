"""Mistakes that a user's type checker must refuse. mypy reads this too, and fails if an ignore is unused."""

from rightful import Action, Ledger, Stopped, Verdict


def read(action: Action, verdict: Verdict) -> None:
    print(action.confidence, verdict.outcome == "allow")
    print(action.confidense)  # type: ignore[attr-defined]
    print(action["alg:confidense"])  # type: ignore[index]
    print(verdict.outcome == "alow")  # type: ignore[comparison-overlap]
    print(verdict.clauses[0].state == "passed")  # type: ignore[comparison-overlap]


def guard(ledger: Ledger, stopped: Stopped) -> None:
    guarded = ledger.gate("gate.yaml").guard(read, name="read")
    guarded(ledger.actions()[0], stopped.verdict)
