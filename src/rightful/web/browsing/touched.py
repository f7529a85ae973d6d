"""Puts all that rests on a record into one list for the Impact page. What was done comes first."""

from typing import NamedTuple

from rightful.provenance.describers import Conclusion
from rightful.provenance.retractions import Impact


class Group(NamedTuple):
    """Some conclusions under one heading."""

    name: str
    """What an address calls it."""
    heading: str
    tone: str
    conclusions: list[Conclusion]


class Row(NamedTuple):
    """One conclusion, in its group."""

    place: tuple[int, int]
    """Its group's place among all that there could be, and its own place in that."""
    group: Group
    conclusion: Conclusion


def groups_of(impact: Impact) -> list[Group]:
    """List every group, even an empty one, in the order in which they are shown."""
    calls = impact.calls_by_state()
    return [
        Group("ran", "Calls that ran", "bad", calls["ran"]),
        Group("actions", "Actions", "bad", impact.actions),
        Group("effects", "Effects", "bad", impact.effects),
        Group("waiting", "Calls that wait", "warn", calls["waiting"]),
        Group("denied", "Calls that were denied", "plain", calls["denied"]),
        Group("closed", "Asks that are closed", "plain", calls["closed"]),
        Group("findings", "Findings on contracts", "plain", impact.findings),
        Group("decisions", "Decisions", "plain", impact.decisions),
        Group("testimony", "Testimony", "plain", impact.testimony),
        Group("beliefs", "Beliefs", "plain", impact.beliefs),
        Group("claims", "Claims", "plain", impact.claims),
        Group("signals", "Signals", "plain", impact.signals),
    ]


def rows_of(groups: list[Group], only: str = "") -> list[Row]:
    """List the rows of all the groups, or only of the one that has a name."""
    rows = []
    for rank, group in enumerate(groups):
        if only in ("", group.name):
            rows += [Row((rank, number), group, conclusion) for number, conclusion in enumerate(group.conclusions)]
    return rows
