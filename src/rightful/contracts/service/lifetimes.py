"""Reads the lifetime of a binding or a grant."""

from datetime import timedelta

from rightful.core.errors import BadInput
from rightful.core.times import parse_duration

_TOO_LONG = timedelta(days=365_000)


def seconds_of(lifetime: timedelta | str) -> float:
    """Convert a lifetime, such as `30d`, to seconds. Raise BadInput if it is malformed or out of range."""
    if isinstance(lifetime, str):
        try:
            lifetime = parse_duration(lifetime)
        except ValueError as error:
            raise BadInput("bad-duration", str(error)) from None
    if not timedelta(0) < lifetime < _TOO_LONG:
        raise BadInput("bad-duration", "Give a lifetime above zero and under 1000y.")
    return lifetime.total_seconds()
