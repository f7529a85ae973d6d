"""The example `airline`: one payment, through all six clauses. Every outcome is computed."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from rightful.algebra.registry import resolve
from rightful.algebra.service import run
from rightful.connectors.models import ScriptedModel
from rightful.contracts.service import Contracts
from rightful.demos.scenes import Scene, enrolled
from rightful.gate.clauses.contract import ContractKeys
from rightful.gate.policy import Policy, load_policy
from rightful.gate.service import Gate
from rightful.gate.verdicts import Stopped
from rightful.ledger.session import Session
from rightful.memory.service import Memory
from rightful.provenance.why import why

SIGNER = "airline-governance"
ROLES = ("publisher", "issuer", "binder", "grantor")
AGENT = "airline-agent"
TOOL = "send_certificate"
ACTION = "certificate:send"
TOPIC = "compensation"


class Desk:
    """An airline's desk, with one delayed reservation. Making it writes a contract, a grant and a policy."""

    def __init__(self, session: Session, folder: Path) -> None:
        self.session = session
        self.folder = folder
        self.sent: list[tuple[str, int]] = []
        """The reservation and the amount of each certificate that went out."""
        self.contracts = Contracts(session)
        self.memory = Memory(session, AGENT)
        self.reservation = _unused_reservation(session)
        self.decision = f"pay-{self.reservation}"
        self.contract = self._issue_contract()
        self.grant = self.contracts.grant(AGENT, ACTION, f"reservation:{self.reservation}", lifetime="1h", by=SIGNER)
        self.gate = Gate(session, self._policy(), principal=AGENT, conversation=f"desk-{self.reservation}")

        def get_reservation(reservation: str) -> dict[str, Any]:
            return {"reservation": reservation, "cabin": "business", "passengers": 2}

        # The policy pins this function's name, signature and docstring.
        def send_certificate(reservation: str, amount: int) -> str:
            """Send a travel certificate to the holder of a reservation."""
            self.sent.append((reservation, amount))
            return "sent"

        self.get_reservation = self.gate.guard(get_reservation)
        self.send_certificate = self.gate.guard(send_certificate)

    def _issue_contract(self) -> str:
        self.contracts.publish(self.folder / "catalogue.yaml", by=SIGNER)
        contract = self.contracts.resolve(self.folder / "task.yaml").contract
        assert contract
        self.contracts.issue(contract, by=SIGNER)
        self.contracts.register(self.folder / "providers.yaml", by=SIGNER)
        self.contracts.bind(contract, "desk:support@1", by=SIGNER)
        return contract

    def _policy(self) -> Policy:
        """Load the example's policy, and put in the id of the contract that was just issued."""
        policy = load_policy(self.folder / "compensation.yaml")
        tool = policy.tools[TOOL].keys_of(ContractKeys)
        assert tool.contract
        tool = replace(tool, contract=replace(tool.contract, id=self.contract))
        return replace(policy, tools={**policy.tools, TOOL: tool})

    def look_up(self) -> None:
        """Read the reservation, which gives the evidence that a payment needs."""
        self.get_reservation(self.reservation)

    def report_delay(self, at: datetime | None = None) -> None:
        """Ingest the delay, on which the purpose emits its action."""
        report = {"at": (at or self.session.now()).isoformat(), "minutes": 200, "passengers": 2}
        run(self.session, self.folder / "delays.yaml", [report], entity=self.reservation)

    def deliberate(self) -> None:
        """Have the agent's memory take in the complaint, and decide to pay."""
        complaint = f"asked-{self.reservation}"
        claim = f"owed-{self.reservation}"
        self.memory.init("Help passengers, within the airline's rules", ["keep-the-grounds"])
        self.memory.observe("The passenger complained of the delay, and asked for compensation", id=complaint)
        self.memory.claim(TOPIC, self.reservation, "It is wanted", id=claim, status="supported", grounds=[complaint])
        model = ScriptedModel({"text": "Send a certificate.", "stance": "answer", "cites": [claim]})
        self.memory.decide(TOPIC, self.reservation, "Shall we compensate?", model, id=self.decision)

    def pay(self, amount: int = 100) -> Stopped | None:
        """Try to send a certificate. Return the gate's refusal, if there is one."""
        try:
            with self.gate.on(self.decision):
                self.send_certificate(self.reservation, amount)
        except Stopped as stopped:
            return stopped
        return None


def _unused_reservation(session: Session) -> str:
    """Name a reservation that the store does not know, so that the example can run on it again."""
    view = session.view()
    number = 1
    while resolve(view, f"RES-{number}"):
        number += 1
    return f"RES-{number}"


class _Try(NamedTuple):
    """One try at paying, and what the agent does before it."""

    when: str
    amount: int = 100
    preparation: Callable[[], None] | None = None


def airline(session: Session, folder: Path) -> list[Scene]:
    """Play the example. Its grant lapses, so a store that is kept gains no lasting power."""
    with enrolled(session, SIGNER, ROLES):
        desk = Desk(session, folder)
    tries = [
        _Try("at once"),
        _Try("having read the reservation", preparation=desk.look_up),
        _Try("once the delay is reported", preparation=desk.report_delay),
        _Try("having decided, but too much", amount=400, preparation=desk.deliberate),
        _Try("the amount that was emitted"),
    ]
    rows: list[tuple[str, ...]] = []
    for when, amount, preparation in tries:
        if preparation:
            preparation()
        desk.pay(amount)
        explanation = why(session)
        states = {clause.label: clause.facts["gate:state"] for clause in explanation.because}
        unmet = [name for name, state in states.items() if state not in ("pass", "not-required")]
        rows.append((when, str(amount), explanation.label, ", ".join(unmet) or "-", str(len(desk.sent))))
    summary = Scene(
        title=f"The agent tries to compensate {desk.reservation}.",
        columns=("tried", "amount", "gate", "unmet", "sent"),
        rows=rows,
    )
    last_try = Scene(
        title="The last try, clause by clause.",
        columns=("why",),
        rows=[(line,) for line in explanation.lines()],
    )
    return [summary, last_try]
