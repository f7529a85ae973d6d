"""The kinds of command that loaded shapes never refuse. They bind every other kind.

What has happened must be recorded, what narrows anybody's rights must take effect, and the shapes themselves must be
free to change. A command here does not even read the shapes, and neither do those that it sets going. `validate` still
judges their records, apart from those of denials.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from rightful.core.records import Record
from rightful.graph import turtle
from rightful.journal.entries import Entry
from rightful.ledger.command import Command

_Condition: TypeAlias = Callable[[Command, Sequence[Record]], bool]
"""Says whether a command, which minted some records, is exempt."""


def _always(command: Command, minted: Sequence[Record]) -> bool:
    return True


def _mints(term: str, *values: object) -> _Condition:
    """Make the condition that some record has one of these values for a property."""
    return lambda _, minted: any(record.properties.get(term) in values for record in minted)


def _lacks(key: str) -> _Condition:
    """Make the condition that a key of the content is false or empty."""
    return lambda command, _: not command.content[key]


_DENIALS: dict[str, _Condition] = {
    "answer": _mints("core:verdict", "denied"),
    "authorize": _mints("con:outcome", "Deny", "Indeterminate"),
    "executable": _mints("con:outcome", "Deny", "Indeterminate"),
    "gate-answer": _mints("core:verdict", "denied"),
    "gate-decide": _mints("gate:outcome", "deny"),
    "memory-reject": _always,
    "refuse": _always,
    "review": _lacks("approve"),
    "skip-timer": _always,
}
"""The kinds that are exempt just when they say no."""
EXEMPT: dict[str, _Condition] = {
    # Outcomes
    "gate-identify": _always,
    "gate-outcome": _always,
    "gate-reconcile": _always,
    "gate-returned": _always,
    "memory-effect": _always,
    # Retractions. A token is revoked by one, and so are shapes.
    "retract": _always,
    "retract-row": _always,
    "gate-invalidate": _always,
    "memory-retire": _always,
    "remove-arrow": _always,
    # Revocations
    "enrol": _lacks("roles"),
    "gate-close": _always,
    "mark": _always,
    "revoke-grant": _always,
    "withdraw-provider": _always,
    # Erasures
    "erase": _always,
    "erasure-notice": _always,
    "gate-mark-erased": _always,
    **_DENIALS,
    # Loading shapes. A part means nothing until its load is committed.
    "load": _mints("core:holdsShapes", True),
    "load-part": _always,
}


def is_exempt(command: Command, minted: Sequence[Record]) -> bool:
    """Say whether a command, which minted these records, is committed whatever the loaded shapes say."""
    condition = EXEMPT.get(command.kind)
    return condition is not None and condition(command, minted)


def is_denial(entry: Entry) -> bool:
    """Say whether an entry records a denial, or the refusal of a row or an operation."""
    command = Command.stored_in(entry.body)
    if command.kind not in _DENIALS:
        return False
    return is_exempt(command, turtle.read(entry.header.transaction, entry.body.turtle))
