"""A person's labels on judged calls, and how a policy measures up to its bar. No failure yet means no recall yet."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from rightful.core.errors import BadInput, one_of
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.gate.policy import Bar
from rightful.ledger import signing
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View

LABELLER = "operator"
LABELS = ("failure", "fine")


def label(run: Transaction) -> None:
    """The latest label of a call stands."""
    person, content = signing.signer(run, LABELLER), run.command.content
    judgement = run.record(Iri(content["judgement"]))
    if person["core:name"] == run.record(judgement["gate:intent"])["gate:principal"]:
        raise BadInput("own-request", f"{person['core:name']} made this call, and cannot label it.")
    properties = {
        "gate:judgement": judgement.iri,
        "gate:failure": one_of("label", content["label"], LABELS) == "failure",
        "core:description": content["reason"] or None,
        "prov:wasAttributedTo": person.iri,
        "prov:generatedAtTime": run.received,
    }
    run.set_state(judgement.iri, run.mint_properties("gate:CallLabel", properties).iri, "labels")


def label_of(view: View, judgement: Record) -> str | None:
    iri = view.slot(judgement.iri, view.subject_of(judgement.iri), "labels")
    return iri and ("failure" if view.record(iri)["gate:failure"] else "fine")


@dataclass(frozen=True)
class JudgedCall:
    id: str
    tool: str
    arguments: object
    outcome: str
    label: str | None


@dataclass(frozen=True)
class ShadowReport:
    """A call is flagged if it was denied or asked about. A share is None while there is nothing to divide by.

    `recall` is the share of the `failures` that were `caught`, and `false_alarms` that of the `fine` calls that were
    flagged all the same (`alarmed`). A call with no label counts towards neither.
    """

    status: Literal["met", "missed", "undecided", "no-bar"]
    recall: float | None
    false_alarms: float | None
    least_recall: float | None
    most_false_alarms: float | None
    failures: int
    caught: int
    fine: int
    alarmed: int
    calls: list[JudgedCall]


def measure(calls: Sequence[JudgedCall], bar: Bar | None) -> ShadowReport:
    failures, fine = ([each.outcome != "allow" for each in calls if each.label == name] for name in LABELS)
    recall, alarms = (sum(flags) / len(flags) if flags else None for flags in (failures, fine))
    status: Literal["met", "missed", "undecided", "no-bar"] = "met"
    if bar is None:
        status = "no-bar"
    elif (recall is not None and recall < bar.recall) or (alarms is not None and alarms > bar.false_alarms):
        status = "missed"
    elif recall is None or alarms is None:
        status = "undecided"
    least, most = (bar.recall, bar.false_alarms) if bar else (None, None)
    return ShadowReport(
        status, recall, alarms, least, most, len(failures), sum(failures), len(fine), sum(fine), list(calls)
    )
