"""The example `retail`: a shop's policy, tried on one recorded conversation."""

from pathlib import Path

from rightful.demos.scenes import Scene
from rightful.gate.authoring.dry_run import check
from rightful.ledger.session import Session


def retail(_: Session, folder: Path) -> list[Scene]:
    """Judge each call of the conversation in a folder. Nothing is written."""
    calls = check(folder / "gate.yaml", folder / "chat.json")
    scene = Scene(
        title="A customer wants to return a mug. What the gate says to each of the agent's calls:",
        columns=("tool", "outcome", "because"),
        rows=[(call.tool, call.fate, ", ".join(call.because) if call.is_stopped else "-") for call in calls],
    )
    return [scene]
