"""The arrows that a store has. Each was declared: a path of arrows never becomes one by itself."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from rightful.algebra import commands, records, state
from rightful.algebra.arrows.checks import check_arrow
from rightful.algebra.arrows.model import Arrow
from rightful.core.errors import BadInput, suggest
from rightful.core.iris import Iri
from rightful.ledger.command import Command, received_at
from rightful.ledger.declarations import rdf
from rightful.ledger.declarations.table import Source
from rightful.ledger.declarations.trees import build, tree_of
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View
from rightful.ledger.withdrawals import withdraw

ARROWS = "arrows"
"""The one subject that has them all."""


def registered(view: View, leaving: str | None = None) -> list[Arrow]:
    """List the arrows, or those that leave one version of a purpose: direct ones first, and then by name."""
    slots = view.state(ARROWS, state.arrow_group(leaving))
    arrows = [replace(rdf.stored(Arrow, iri, view), name=name) for name, iri in slots.items()]
    return sorted(arrows, key=lambda arrow: (arrow.via is not None, arrow.name))


def notices_of_missing(view: View, purpose_key: str) -> list[str]:
    """Describe each purpose into which other versions of a purpose have an arrow, while this version has none."""
    name = purpose_key.partition("@")[0]
    arrows = [arrow for arrow in registered(view) if arrow.source_purpose.partition("@")[0] == name]
    by_target = {arrow.target_purpose.partition("@")[0]: arrow for arrow in arrows}
    reached = {arrow.target_purpose.partition("@")[0] for arrow in arrows if arrow.source_purpose == purpose_key}
    return [
        f"No arrow leads from {purpose_key} to {target}: {arrow.name} leaves only {arrow.source_purpose}."
        " Declare one for this version, or remove that one."
        for target, arrow in sorted(by_target.items())
        if target not in reached
    ]


def _by_name(view: View) -> dict[str, Arrow]:
    return {arrow.name: arrow for arrow in registered(view)}


def legs(view: View, arrow: Arrow) -> list[Arrow]:
    """List the direct arrows that an arrow stands for, in order."""
    if arrow.via is None:
        return [arrow]
    direct = []
    for link in links(view, arrow):
        direct += legs(view, link)
    return direct


def links(view: View, composite: Arrow) -> list[Arrow]:
    """List the arrows of a composite's chain, in order. Some may be composites themselves."""
    known = _by_name(view)
    return [known[name] for name in composite.chain]


def reach(arrows: Sequence[Arrow]) -> dict[tuple[str, str], list[str]]:
    """Name the arrows of a shortest path, for each pair of purposes of which the first can influence the second."""
    paths = {}
    for source in sorted({arrow.source_purpose for arrow in arrows}):
        for target, path in _shortest_paths(arrows, source).items():
            paths[source, target] = path
    return paths


def _shortest_paths(arrows: Sequence[Arrow], source: str) -> dict[str, list[str]]:
    """Search breadth first from one purpose, and return the path to each other purpose that it reaches."""
    paths: dict[str, list[str]] = {source: []}
    frontier = deque([source])
    while frontier:
        here = frontier.popleft()
        for arrow in arrows:
            if arrow.source_purpose == here and arrow.target_purpose not in paths:
                paths[arrow.target_purpose] = [*paths[here], arrow.name]
                frontier.append(arrow.target_purpose)
    del paths[source]
    return paths


def declaration(arrow: Arrow) -> Command[commands.DeclareArrowContent]:
    """Make the command that stores an arrow."""
    return commands.DECLARE_ARROW.command(ARROWS, {"name": arrow.name, "arrow": tree_of(arrow)})


def declare(transaction: Transaction[commands.DeclareArrowContent]) -> None:
    """Check an arrow and write it, unless the store has that very arrow already."""
    content = transaction.command.content
    name = content["name"]
    arrow = replace(build(Arrow, content["arrow"], Source(name, {})), name=name)
    others = _by_name(transaction.view)
    if others.get(name) == arrow:
        return
    check_arrow(transaction, arrow, others)
    _set_slots(transaction, arrow, Iri(rdf.mint(transaction, arrow).iri))


def removal(name: str, *, reason: str, by: str, now: datetime) -> Command[commands.RemoveArrowContent]:
    """Make the command that removes an arrow."""
    return commands.REMOVE_ARROW.command(ARROWS, {"name": name, "reason": reason, "by": by}, receipt=received_at(now))


def remove(transaction: Transaction[commands.RemoveArrowContent]) -> None:
    """Write a withdrawal of an arrow. Nothing more crosses by it, and what has crossed stays."""
    content = transaction.command.content
    name = content["name"]
    arrows = _by_name(transaction.view)
    arrow = arrows.get(name)
    if arrow is None or arrow.iri is None:
        raise BadInput("unknown-arrow", f"No arrow is named {name!r}.{suggest(name, arrows)}")
    for other in arrows.values():
        if name in other.chain:
            raise BadInput("arrow-in-use", f"{other.name} is a composite of {name}. Remove it first.")
    withdraw(transaction, arrow.iri, reason=content["reason"], now=transaction.received, by=content["by"])
    _set_slots(transaction, arrow, None)


def _set_slots(transaction: Transaction, arrow: Arrow, iri: Iri[records.Arrow] | None) -> None:
    """Write or empty an arrow's two slots: one among all the arrows, and one among those that leave its source."""
    state.arrow(arrow.name).write(transaction, iri)
    state.arrow(arrow.name, leaving=arrow.source_purpose).write(transaction, iri)
