"""Actions in a form that can be compared between two stores."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, SupportsFloat

from rightful.algebra import records
from rightful.algebra.purposes.model import Purpose
from rightful.core.iris import Iri
from rightful.journal.journal import Journal
from rightful.ledger.declarations.rdf import stored
from rightful.ledger.view import View


@dataclass(frozen=True)
class ComparedAction:
    """An action, in values that mean the same in any store.

    Attributes:
        purpose: Its purpose, as NAME@VERSION.
        entity: The name of the entity that it is about.
        action: Its name.
        time: When it was emitted, by its entity's clock.
        arguments: Its arguments, as JSON values.
        confidence: Its confidence, from 0 to 1.
        approval: How it came to be emitted, such as `autonomous` or `human-approved`.
        id: The IRI of its record, or None if only a dry run emitted it. Comparing two actions ignores this.
    """

    purpose: str
    entity: str
    action: str
    time: datetime
    arguments: dict[str, Any]
    confidence: float
    approval: str
    id: str | None = field(default=None, compare=False)


def emitted_actions(journal: Journal) -> Iterator[ComparedAction]:
    """Read the actions of every purpose, oldest first."""
    view = View(journal)
    for listed in reversed(journal.listed("Action")):
        iri: Iri[records.Action] = Iri(listed)
        action = view.record(iri)
        yield ComparedAction(
            purpose=stored(Purpose, action.purpose, view).key,
            entity=view.record(action.entity).name,
            action=action.name,
            time=action.generated_at_time,
            arguments=as_json(action.arguments),
            confidence=action.confidence,
            approval=action.approval_state,
            id=action.iri,
        )


def as_json(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return values as they would read back from a baseline, so that they compare equal to those that were in one."""
    text = json.dumps(dict(values), default=_encode_value)
    return dict(json.loads(text))


def _encode_value(value: datetime | SupportsFloat) -> str | float:
    if isinstance(value, datetime):
        return value.isoformat()
    return float(value)
