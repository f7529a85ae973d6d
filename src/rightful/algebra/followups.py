"""What a run sets going: composite events, actions that other purposes observe, and signals that arrows carry.

Each sequel is a command, committed with the run that caused it. None of them can go round for ever: a purpose takes
in an event's meaning once, a sequence has no composite steps, and a purpose's actions are announced once in a cascade.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from rightful.algebra.arrows.registry import registered
from rightful.algebra.context import Context
from rightful.algebra.perception import derived_event
from rightful.algebra.purpose import EventType, Purpose
from rightful.algebra.registry import OBSERVERS, case_subject
from rightful.algebra.results import Refused
from rightful.algebra.transport import carry
from rightful.core.records import Record
from rightful.ledger.command import Command
from rightful.ledger.declarations.rdf import stored

SEQUEL = "announced"
"""The key, in the receipt of every sequel, for the purposes whose actions its cascade has announced."""


def _receipt(context: Context, announced: list[str] | None = None) -> dict[str, Any]:
    receipt = context.run.command.receipt
    return {"received": receipt["received"], SEQUEL: announced or receipt.get(SEQUEL, [])}


def composites(context: Context, event: Record) -> Iterator[Command]:
    """Advance each sequence of which this event is a step. Of the partial matches of one length, the latest is kept."""
    run = context.run
    for kind in context.purpose.events.values():
        steps = kind.sequence.split() if kind.sequence else []
        slots = [[f"sequence/{kind.name}/{length}/{n}" for n in range(length + 1)] for length in range(len(steps))]
        for index in (n for n in reversed(range(len(steps))) if steps[n] == event["core:name"]):
            before = [part for slot in (slots[index - 1] if index else []) if (part := run.get_record(slot))]
            parts, held = [*before, event], run.get_record(slots[index][0])
            times = [part["alg:time"] for part in parts]
            if len(before) < index or times != sorted(times) or (kind.within and times[-1] - times[0] > kind.within):
                continue
            if len(parts) == len(steps):
                for slot in (slot for group in slots for slot in group):
                    run.set_state(slot, None)
                yield _composite(context, kind, parts)
                break
            if held is None or held["alg:time"] <= times[0]:
                for slot, part in zip(slots[index], parts, strict=True):
                    run.set_state(slot, part.iri)


def _composite(context: Context, kind: EventType, parts: list[Record]) -> Command:
    raws = [context.run.record(part.grounds[0]) for part in parts]
    values = {name: value for raw in raws for name, value in raw.under("field:").items()}
    receipt = _receipt(context) | {"file": f"the sequence {kind.name}", "parts": [part.iri for part in parts]}
    return derived_event(
        "compose", context.purpose, kind, context.entity["core:name"], parts[-1]["alg:time"], values, receipt
    )


def announcements(context: Context) -> Iterator[Command]:
    """To the purposes that observe it, an action is an event. No meaning crosses, so no arrow is needed."""
    run, name = context.run, context.purpose.name
    announced: list[str] = run.command.receipt.get(SEQUEL, [])
    if name in announced or not run.effects.listed:
        return
    for feedback in [record for record in run.minted if record.get("alg:announces")]:
        action = run.record(feedback["alg:announces"])
        for _, subscription in sorted(run.view.state(OBSERVERS).items()):
            observer = stored(Purpose, run.record(subscription)["alg:purpose"], run.view)
            for kind in observer.events.values():
                if kind.observes and (kind.observes.purpose, kind.observes.action) == (name, action["core:name"]):
                    receipt = _receipt(context, [*announced, name])
                    receipt |= {"file": f"{name}'s action {action['core:name']}", "observes": feedback.iri}
                    entity, values = context.entity["core:name"], action.under("arg:")
                    yield derived_event("overhear", observer, kind, entity, context.clock, values, receipt)


def deliveries(context: Context, signal: Record) -> Iterator[Command]:
    """One crossing for each arrow that leaves the purpose. A path is as many crossings, each invoked by itself."""
    content: Mapping[str, Any] = context.run.command.content
    origin, entity = content.get("origin", context.purpose.key), context.entity["core:name"]
    view, seen = context.run.view, {origin}
    for arrow in registered(view, context.purpose.key):
        if (target := arrow.target_purpose) in seen:
            continue
        seen.add(target)
        # The event is the command's id, so a purpose takes it in once. A rejected crossing must not use it up.
        once = signal["alg:anchor"]
        try:
            carry(view, arrow, signal)
        except Refused:
            once = signal.iri
        crossing = {"purpose": target, "from": context.purpose.key, "origin": origin, "signal": signal.iri}
        yield Command("transport", case_subject(target, entity), crossing, once, _receipt(context))
