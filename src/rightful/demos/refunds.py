"""The example `refunds`: an agent is stopped, fetches its evidence and acts, and that evidence is then withdrawn.

The agent's calls are scripted. Every decision, the explanation and the list of affected calls are computed.
"""

import json
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rightful.demos.scenes import Scene
from rightful.gate.policy import load_policy
from rightful.gate.service import Gate
from rightful.gate.verdicts import Verdict
from rightful.ledger.session import Session
from rightful.provenance.retractions import retract
from rightful.provenance.why import why

# The store may be the user's own, where a refund of a likelier id would use up their evidence of that order.
_FIRST_ORDER = "DEMO-1"
_SECOND_ORDER = "DEMO-2"
_RESULTS = {
    "get_order": {"status": "delivered", "refundable": 40},
    "send_label": "sent",
    "refund": "refunded",
}


class _Agent:
    """Makes calls through a gate, and keeps a row for each until its scene ends."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._rows: list[tuple[str, ...]] = []

    def call(self, tool: str, **arguments: Any) -> Verdict:
        """Put a call to the gate and, if it is allowed, record the tool's result. This writes."""
        verdict = self._gate.decide(tool, arguments)
        if verdict.attempt:
            self._gate.observe(verdict, _RESULTS[tool])
            told = json.dumps(_RESULTS[tool])
        else:
            told = " ".join(verdict.reasons)
        self._rows.append((_spell_call(tool, arguments), verdict.outcome, told))
        return verdict

    def end_scene(self, title: str) -> Scene:
        """Return the calls since the last scene, as a scene."""
        scene = Scene(title=title, columns=("call", "gate", "the agent is told"), rows=self._rows)
        self._rows = []
        return scene


def refunds(session: Session, folder: Path) -> list[Scene]:
    """Play the example whose files are in a folder, writing to the session's store, and return its scenes."""
    session.journal(create=True)
    # Each playing has a conversation of its own, so that it starts with no evidence.
    conversation = f"demo-{secrets.token_hex(3)}"
    gate = Gate(session, load_policy(folder / "gate.yaml"), principal="support-agent", conversation=conversation)
    agent = _Agent(gate)

    agent.call("refund", id=_FIRST_ORDER, amount=25)
    stopped = agent.end_scene("1. The agent tries to refund an order that it has not looked at, and is stopped.")

    agent.call("get_order", id=_FIRST_ORDER)
    agent.call("send_label", id=_FIRST_ORDER)
    refund = agent.call("refund", id=_FIRST_ORDER, amount=25)
    agent.call("get_order", id=_SECOND_ORDER)
    agent.call("refund", id=_SECOND_ORDER, amount=10)
    acted = agent.end_scene("2. It fetches the evidence, and acts.")

    explanation = why(session, refund.id)
    title = "3. `rightful why` says what gave the first refund the right to happen."
    explained = Scene(title=title, columns=(), rows=[], explanation=explanation)

    lookup = next(line.id for line in explanation.walk() if line.label == "evidence" and line.id)
    return [stopped, acted, explained, _withdraw(session, lookup)]


def _withdraw(session: Session, lookup: str) -> Scene:
    """Retract the result of a lookup, and list the calls that rested on it."""
    affected = retract(session, lookup, "The carrier says that the parcel never arrived")
    return Scene(
        title=f"4. {_FIRST_ORDER} never arrived after all. `rightful retract` withdraws that lookup, "
        "and lists what rested on it.",
        columns=("call", "state"),
        rows=[(_spell_call(str(call.name), call.values), str(call.state)) for call in affected.calls],
    )


def _spell_call(tool: str, arguments: Mapping[str, Any]) -> str:
    """Write a call as in `refund(amount=25, id="A1")`."""
    pairs = [f"{name}={json.dumps(value)}" for name, value in sorted(arguments.items())]
    return f"{tool}({', '.join(pairs)})"
