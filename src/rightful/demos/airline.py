"""The example `airline`: one payment, through all six clauses. Every outcome is computed."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from rightful.algebra.registry import resolve
from rightful.algebra.service import run
from rightful.connectors.models import ScriptedModel
from rightful.contracts.service import Contracts
from rightful.core.errors import Stopped
from rightful.demos.scenes import Scene, enrolled
from rightful.gate.policy import load_policy
from rightful.gate.service import Gate
from rightful.ledger.session import Session
from rightful.memory.service import Memory
from rightful.provenance.why import why

SIGNER, ROLES = "airline-governance", ("publisher", "issuer", "binder", "grantor")
AGENT, TOOL, ACTION, TOPIC = "airline-agent", "send_certificate", "certificate:send", "compensation"


class Desk:
    """An airline's desk, with one delayed reservation. It is a new one each time, so a store can be used again."""

    def __init__(self, session: Session, folder: Path) -> None:
        self.session, self.folder, self.sent = session, folder, list[tuple[str, int]]()
        self.contracts, self.memory = Contracts(session), Memory(session, AGENT)
        view = session.view()
        self.reservation = next(name for n in count(1) if not resolve(view, name := f"RES-{n}"))
        self.decision = f"pay-{self.reservation}"
        self.contract = self._contract()
        self.grant = self.contracts.grant(AGENT, ACTION, f"reservation:{self.reservation}", lifetime="1h", by=SIGNER)
        policy = load_policy(folder / "compensation.yaml")
        rule = policy.tools[TOOL]
        assert rule.contract
        rule = replace(rule, contract=replace(rule.contract, id=self.contract))
        self.gate = Gate(session, replace(policy, tools={**policy.tools, TOOL: rule}), AGENT, None)

        def get_reservation(reservation: str) -> dict[str, Any]:
            return {"reservation": reservation, "cabin": "business", "passengers": 2}

        def send_certificate(reservation: str, amount: int) -> str:
            """Send a travel certificate to the holder of a reservation."""
            self.sent.append((reservation, amount))
            return "sent"

        self.get_reservation = self.gate.guard(get_reservation)
        self.send_certificate = self.gate.guard(send_certificate)

    def _contract(self) -> str:
        self.contracts.publish(self.folder / "catalogue.yaml", by=SIGNER)
        contract = self.contracts.resolve(self.folder / "task.yaml").contract
        assert contract
        self.contracts.issue(contract, by=SIGNER)
        self.contracts.register(self.folder / "providers.yaml", by=SIGNER)
        self.contracts.bind(contract, "desk:support@1", by=SIGNER)
        return contract

    def look_up(self) -> None:
        self.get_reservation(self.reservation)

    def report_delay(self, at: datetime | None = None) -> None:
        report = {"at": (at or self.session.now()).isoformat(), "minutes": 200, "passengers": 2}
        run(self.session, self.folder / "delays.yaml", [report], entity=self.reservation)

    def deliberate(self) -> None:
        asked, owed = f"asked-{self.reservation}", f"owed-{self.reservation}"
        self.memory.init("Help passengers, within the airline's rules", ["keep-the-grounds"])
        self.memory.observe("The passenger complained of the delay, and asked for compensation", id=asked)
        self.memory.claim(TOPIC, self.reservation, "It is wanted", id=owed, status="supported", grounds=[asked])
        model = ScriptedModel({"text": "Send a certificate.", "stance": "answer", "cites": [owed]})
        self.memory.decide(TOPIC, self.reservation, "Shall we compensate?", model, id=self.decision)

    def pay(self, amount: int = 100) -> Stopped | None:
        try:
            with self.gate.on(self.decision):
                self.send_certificate(self.reservation, amount)
        except Stopped as stopped:
            return stopped
        return None


def airline(session: Session, folder: Path) -> list[Scene]:
    """Its grant lapses, so a store that is kept gains no lasting power."""
    with enrolled(session, SIGNER, ROLES):
        desk = Desk(session, folder)
    steps: list[tuple[str, Callable[[], None] | None, int]] = [
        ("at once", None, 100),
        ("having read the reservation", desk.look_up, 100),
        ("once the delay is reported", desk.report_delay, 100),
        ("having decided, but too much", desk.deliberate, 400),
        ("the amount that was emitted", None, 100),
    ]
    rows: list[tuple[str, ...]] = []
    for when, step, amount in steps:
        if step:
            step()
        desk.pay(amount)
        explanation = why(session)
        failed = [each.label for each in explanation.because if each.facts["gate:state"] != "pass"]
        rows.append((when, str(amount), explanation.label, ", ".join(failed) or "-", str(len(desk.sent))))
    return [
        Scene(f"The agent tries to compensate {desk.reservation}.", ("tried", "amount", "gate", "unmet", "sent"), rows),
        Scene("The last try, clause by clause.", ("why",), [(each,) for each in explanation.lines()]),
    ]
