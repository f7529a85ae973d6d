"""The forward chain: one event, through every operator in order, in one run."""

from collections.abc import Sequence
from datetime import datetime
from typing import TypeVar

from rightful.algebra.actions import action_ready, candidates, select_action
from rightful.algebra.aggregation import aggregate
from rightful.algebra.claims import form_claim
from rightful.algebra.context import Context, assemble_context, ground, keep_evidence, project_context
from rightful.algebra.evidence import admit
from rightful.algebra.features import compute_feature
from rightful.algebra.meaning import signal
from rightful.algebra.perception import mint_arrival
from rightful.algebra.registry import declared, resolve
from rightful.algebra.results import Emission, Refused
from rightful.core.errors import BadInput
from rightful.core.records import Record
from rightful.ledger.run import Run

T = TypeVar("T")


def survivors(results: Sequence[Emission[T] | object]) -> list[T]:
    return [result.value for result in results if isinstance(result, Emission)]


def observe(run: Run) -> None:
    content, receipt = run.command.content, run.command.receipt
    purpose, entity = declared(run, content["purpose"]), resolve(run, receipt["candidate"])
    if entity is None:
        raise BadInput("unknown-entity", f"{receipt['candidate']!r} is not registered.")
    admission = project_context(ground(run, purpose, entity), datetime.fromisoformat(content["time"])).value
    raw, event = mint_arrival(run, content, receipt)
    assert event
    run.keep("context", evaluate(admission, raw, event).record.iri)


def evaluate(admission: Context, raw: Record, event: Record) -> Context:
    """Take an event as far as it goes, and give the last context that it reached."""
    purpose = admission.purpose
    evidence: list[Record] = survivors([admit(admission, raw, event, kind) for kind in _offered(admission, raw, event)])
    if not evidence:
        return admission
    weighed = keep_evidence(admission, evidence)
    claims: list[Record] = survivors([form_claim(admission, items, name) for name, items in weighed.items()])
    context = assemble_context(admission, evidence, claims)
    features: list[Record] = survivors([compute_feature(context, evidence, name) for name in purpose.features])
    conclude(context, survivors([signal(context, event, evidence, features)]))
    return context


def conclude(context: Context, signals: Sequence[Record]) -> None:
    """Aggregate, and put to ψ each action that the result points to."""
    if isinstance(aggregated := aggregate(context, signals), Emission):
        ready = action_ready(aggregated.value)
        for name in candidates(context, ready) or [""]:
            select_action(context, ready, name)


def _offered(context: Context, raw: Record, event: Record) -> list[str]:
    """The kinds of evidence for which a row has something. A partial report is offered for its own fields only."""
    purpose, present = context.purpose, raw.under("field:")
    kinds = [
        name
        for name, kind in purpose.evidence.items()
        if event["core:name"] in kind.of and not (kind.fields and present.keys().isdisjoint(kind.fields))
    ]
    if not kinds:
        call = context.invoke("alg:Admit")
        call.rest_on(raw.iri, event.iri)
        call.reject(Refused("nothing-to-admit", "It holds nothing that any type of evidence takes."))
    return kinds
