"""The example `suppliers`: a loaded graph guards payments, and is then replaced. Every outcome is computed."""

from pathlib import Path
from typing import NamedTuple, cast

from rightful.demos.scenes import Scene
from rightful.gate.policy import load_policy
from rightful.gate.service import Gate
from rightful.graph.shacl.findings import Violation
from rightful.ledger.loads.service import LoadSummary, load
from rightful.ledger.refusals import ShapeRefusal
from rightful.ledger.session import Session
from rightful.provenance.retractions import impact

# The store may be the user's own, where a load under a likelier name could replace one of theirs.
_REGISTER = "example-suppliers"
_SHAPES = "example-supplier-shapes"


class _Payment(NamedTuple):
    account: str
    amount: int


_IN_MAY = (
    _Payment("ACC-1001", 1200),
    _Payment("ACC-1002", 800),
    _Payment("ACC-1002", 2500),
    _Payment("ACC-1003", 300),
    _Payment("ACC-9999", 300),
)
_IN_JUNE = (_Payment("ACC-1002", 800), _Payment("ACC-1003", 300))


def suppliers(session: Session, folder: Path) -> list[Scene]:
    """Play the example whose files are in a folder, writing to the session's store, and return its scenes."""
    load(session, [folder / "shapes.ttl"], shapes=True, name=_SHAPES)
    may = _load_register(session, folder / "may.ttl")
    gate = Gate(session, load_policy(folder / "gate.yaml"), principal="payments-agent", conversation=None)
    scenes = [_pay(gate, _IN_MAY, register=may, title="The register of May is loaded, and an agent pays by it.")]

    scenes.append(_load_draft(session, folder / "draft.ttl"))

    june = _load_register(session, folder / "june.ttl")
    title = "That of June replaces it: ACC-1002 is blocked, and ACC-1003 is approved. The policy is the same."
    scenes.append(_pay(gate, _IN_JUNE, register=june, title=title))
    scenes.append(_impact_scene(session, may))
    return scenes


def _load_register(session: Session, file: Path) -> LoadSummary:
    return load(session, [file], name=_REGISTER, source=file.name)


def _pay(gate: Gate, payments: tuple[_Payment, ...], *, register: LoadSummary, title: str) -> Scene:
    """Propose each payment, and record those that are allowed as made."""
    rows: list[tuple[str, ...]] = []
    for number, payment in enumerate(payments, 1):
        # The version keeps the invoices apart when the example is played again in one store.
        invoice = f"INV-{register.version}-{number}"
        verdict = gate.decide("pay", {"invoice": invoice, "account": payment.account, "amount": payment.amount})
        if verdict.attempt:
            gate.observe(verdict, {"paid": payment.amount})
        rows.append((payment.account, str(payment.amount), verdict.outcome, " ".join(verdict.reasons) or "-"))
    return Scene(title=title, columns=("account", "amount", "outcome", "because"), rows=rows)


def _load_draft(session: Session, file: Path) -> Scene:
    """Try to load a version that breaks the shapes."""
    rows: list[tuple[str, ...]] = []
    try:
        _load_register(session, file)
    except ShapeRefusal as refusal:
        violations = cast(list[Violation], refusal.fields["violations"])
        rows = [(violation.focus, violation.message) for violation in violations]
    return Scene(title="A bad export of the register is refused by its shapes.", columns=("node", "why"), rows=rows)


def _impact_scene(session: Session, register: LoadSummary) -> Scene:
    calls = impact(session, register.id).calls
    return Scene(
        title=f"What was decided on the register of May: `rightful impact {register.name}@{register.version}`.",
        columns=("invoice", "account", "amount", "outcome"),
        rows=[
            (call.values["invoice"], call.values["account"], str(call.values["amount"]), call.purpose) for call in calls
        ],
    )
