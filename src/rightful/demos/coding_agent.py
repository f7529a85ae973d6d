"""The example `coding-agent`: one set-up, before and after sandboxing."""

from pathlib import Path

from rightful.demos.scenes import Scene
from rightful.harness.service.auditing import Auditing
from rightful.harness.service.summaries import summary
from rightful.ledger.session import Session


def coding_agent(_: Session, folder: Path) -> list[Scene]:
    before, after = (Auditing.audit(folder / f"{name}.yaml") for name in ("before", "after"))
    tools: list[tuple[str, ...]] = [
        (
            *(f"{old.agent}/{old.name}", old.channel, old.basis, f"{old.sandboxed_level}, {old.invariant}"),
            "denied" if new.mode == "deny" else f"{new.sandboxed_level}, {new.invariant}",
        )
        for old, new in zip(before.tools, after.tools, strict=True)
    ]
    steps: list[tuple[str, ...]] = [(str(each), f"{each.saves:,.0f}") for each in before.restrictions]
    whole: list[tuple[str, ...]] = [(name, value, summary(after)[name]) for name, value in summary(before).items()]
    return [
        Scene(
            "A coder with a shell hands reviews to a second agent. What would help most:",
            ("restriction", "saves"),
            steps,
        ),
        Scene("A sandbox lowers a level, and never a channel:", ("tool", "channel", "basis", "before", "after"), tools),
        Scene("The whole:", ("", "before", "after"), whole),
    ]
