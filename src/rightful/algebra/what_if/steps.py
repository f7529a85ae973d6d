"""The steps of a history. A step is something that came from outside, in a form that can run in another store.

Steps are plain JSON, and none depends on an IRI. Baseline files hold them just as they are, so no key may change.
"""

from collections.abc import Mapping
from typing import Any, Literal, NotRequired, TypeAlias, TypedDict, get_args

from rightful.ledger.command import Command

CopiedKind: TypeAlias = Literal[
    "declare",
    "relate-versions",
    "merge-entity",
    "set-trust",
    "register",
    "identify",
    "declare-arrow",
    "remove-arrow",
    "start-timers",
    "renew-silence",
]
COPIED_KINDS: tuple[CopiedKind, ...] = get_args(CopiedKind)
Place: TypeAlias = list[str | int | None]
"""Where a record lies among all that one step led to: see `counterparts.places`."""


class _Positioned(TypedDict):
    position: int
    """The position of its entry in the real store, by which a later retraction refers to it."""


class CommandStep(_Positioned):
    """A command about a purpose, an entity or an arrow, which runs again just as it was stored."""

    step: CopiedKind
    subject: str
    content: Mapping[str, Any]
    receipt: Mapping[str, Any]


def command_step(position: int, command: Command) -> CommandStep | None:
    """Make a step of a command, or return None if commands of its kind do not run again as they are."""
    for kind in COPIED_KINDS:
        if kind == command.kind:
            return CommandStep(
                position=position, step=kind, subject=command.subject, content=command.content, receipt=command.receipt
            )
    return None


class RowStep(_Positioned):
    """A row, which is perceived again from its payload. All but `purpose` and `id` come from its receipt."""

    step: Literal["row"]
    purpose: str
    id: str
    file: str
    line: int
    payload: str
    received: str
    candidate: NotRequired[str]
    decimal: NotRequired[str | None]
    fold: NotRequired[int]
    unreadable: NotRequired[bool]
    message: NotRequired[str]
    """Why it was refused, if it was."""


class TickStep(_Positioned):
    """The clock's reaching a time at which a case had a timer due. Whatever is due by then fires."""

    step: Literal["tick"]
    subject: str
    time: str
    received: str
    until: str
    """The time up to which that tick was firing timers."""


class EnrolStep(_Positioned):
    """The enrolment of a signer, without the key."""

    step: Literal["enrol"]
    subject: str
    roles: list[str]


class RetractStep(_Positioned):
    """The retraction of the record that has a `place` among what the step at the position `cause` led to."""

    step: Literal["retract"]
    cause: int
    timer: NotRequired[list[str]]
    """If the cause is a timer, and so is no step: the subject and the id of its command."""
    place: Place
    record: str
    """The record's short id in the real store. It is only shown."""
    reason: str
    by: str
    received: str


class AnswerStep(_Positioned):
    """A person's answer to the request for a `call`, without the signature."""

    step: Literal["answer"]
    subject: str
    purpose: str
    call: dict[str, Any]
    record: str
    """The request's short id in the real store. It is only shown."""
    verdict: Literal["approved", "denied"]
    by: str
    reason: str
    received: str


class EraseStep(_Positioned):
    """An erasure. It cannot run again, and shows only that the history is incomplete."""

    step: Literal["erase"]
    record: str
    reason: str


class TriplesStep(_Positioned):
    """Some of the triples of the load that has the same position, as N-Triples."""

    step: Literal["triples"]
    text: str


class LoadStep(_Positioned):
    """A version of a load, which comes into force. Its triples have come before it."""

    step: Literal["load"]
    name: str
    version: str
    shapes: bool
    prefixes: dict[str, str]


class RetractLoadStep(_Positioned):
    """The retraction of a version of a load."""

    step: Literal["retract-load"]
    name: str
    version: str
    reason: str
    by: str
    received: str


Step: TypeAlias = (
    CommandStep
    | RowStep
    | TickStep
    | EnrolStep
    | RetractStep
    | AnswerStep
    | EraseStep
    | TriplesStep
    | LoadStep
    | RetractLoadStep
)
