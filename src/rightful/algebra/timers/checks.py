"""Refusing a schedule or a silence that could not run, or that nothing would take notice of."""

import re
from datetime import timedelta

from rightful.algebra.purposes.model import EventType, Purpose
from rightful.core.errors import suggest
from rightful.core.time_zones import find_zone

SECONDS = "seconds"
"""The one field that a silence can have: how long it has lasted."""
_TIME_OF_DAY = re.compile(r"([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9])?")


def check_timer(purpose: Purpose, event: EventType) -> None:
    """Raise BadInput if a type of event misuses the keys of a schedule or a silence."""
    if bool(event.silence) != bool(event.silent_for):
        raise event.error("", "`silence` and `for` go together, as in `{silence: reading, for: 10m}`.")
    if event.at is not None or event.zone is not None:
        _check_time_of_day(event)
    if not event.is_timer:
        return
    if event.every and event.every < timedelta(seconds=1):
        raise event.error("every", "give a second or more.")
    _check_fields(event)
    if not _is_used(purpose, event.name):
        raise event.error("", f"nothing reads its events. Add a type of evidence with `of: {event.name}`.")

    watchable = [name for name, other in purpose.events.items() if not other.is_timer]
    for name in event.silence:
        if name not in watchable:
            problem = f"{name!r} is not a type of event that can fall silent.{suggest(name, watchable)}"
            raise event.error("silence", problem)
        if not _is_used(purpose, name):
            problem = f"only an event that is admitted ends a silence. Add a type of evidence with `of: {name}`."
            raise event.error("silence", problem)


def _check_time_of_day(event: EventType) -> None:
    if event.silence or event.every is None or event.at is None or event.zone is None:
        example = '`{every: 1d, at: "06:00", zone: Europe/Oslo}`'
        problem = f"`at` and `zone` go together, in a schedule such as {example}. The zone of rows goes under `time`."
        raise event.error("at" if event.at is not None else "zone", problem)
    if not _TIME_OF_DAY.fullmatch(event.at):
        raise event.error("at", f'{event.at!r} is not a time of day, such as "06:00" or "18:30".')
    if event.every % timedelta(days=1):
        raise event.error("every", "with `at`, give whole days, such as 1d or 1w.")
    try:
        find_zone(event.zone)
    except ValueError as error:
        raise event.error("zone", str(error)) from None


def _check_fields(event: EventType) -> None:
    for name, field in event.carried_fields.items():
        if not event.silence:
            raise field.error("", "a schedule has no fields, but for those with a `lookup`.")
        if (field.column or name) != SECONDS or field.type != "number":
            raise field.error("", f"the one field of a silence is its length. Write `{SECONDS}: number`.")


def _is_used(purpose: Purpose, event_name: str) -> bool:
    """Say whether a type of event gives evidence, or is a step of a sequence."""
    if any(event_name in evidence.of for evidence in purpose.evidence.values()):
        return True
    return any(event_name in (event.sequence or "").split() for event in purpose.events.values())
