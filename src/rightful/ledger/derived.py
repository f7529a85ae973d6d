"""The graph that users see: the stored records, and the statements that follow from their entries.

What follows from an entry is derived when it is read, so a commit does not pay for it and old stores have it too.
Queries, exports and the shapes that users load see it. No handler reads it.

Each module has a `derived.py` with a function `derive`, which is a `Deriver`. It is given the entries that it decided.
"""

import json
import re
from collections import deque
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple, TypeAlias

from rightful.core.iris import SCHEME
from rightful.core.modules import MODULE_BY_PREFIX, MODULES, Module
from rightful.graph import turtle
from rightful.journal.entries import Entry
from rightful.journal.journal import Journal
from rightful.ledger import implied
from rightful.ledger.handlers import HANDLERS
from rightful.ledger.revisions import ModuleHandler
from rightful.ledger.view import View

_CORE = MODULE_BY_PREFIX["core"]
_MAX_REMEMBERED = 10_000
"""How many shared nodes are remembered as stated. After that they are stated again, which changes no graph."""
_RECENT_ENTRIES = 8
"""How many entries are kept at hand. An outcome, say, mostly comes just after its call."""
_FIRST_CLASS = re.compile(r"<\w+> a (?P<prefix>\w+):")
_REFERENCE = re.compile(r"<([^>]*)>")
_GENERATING_ACTIVITY = re.compile(r";prov:wasGeneratedBy <(\w+)>")


class Source(NamedTuple):
    """An entry, as a deriver reads it."""

    transaction: str
    module: Module
    kind: str
    subject: str
    content: dict[str, Any]
    receipt: dict[str, Any]
    """Where and when its command arrived, and the revision that decided it."""
    turtle: str
    store: str
    """The store's identity."""
    view: View
    turtle_of: Callable[[str], str]
    """Gives the records of an earlier transaction, or "" if its entry is erased or missing."""


@dataclass
class Derived:
    """Statements in Turtle, with no blank nodes. Each line has one subject, and `<` is escaped in its literals.

    Attributes:
        lines: Those about the entry's records, and about nodes that belong to it. They are relative to its transaction.
        shared: Those about nodes that other entries name too, such as an agent. A node always has the same line.
    """

    lines: list[str] = field(default_factory=list)
    shared: list[str] = field(default_factory=list)


Deriver: TypeAlias = Callable[[Source], Derived]
"""Gives what follows from an entry. It reads only what never changes, so only an erasure alters its answer."""


class Derivation:
    """Derives statements from the entries of one journal, for one graph: a shared node is described once."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._view = View(journal)
        self._stated: set[str] = set()
        self._recent: deque[Entry] = deque(maxlen=_RECENT_ENTRIES)

    def turtle_of(self, entry: Entry) -> str:
        """Return the statements that follow from an entry, without those that it stores."""
        derived = self._derive(entry)
        return "".join(derived.lines + self._not_yet_stated(derived.shared))

    def turtle_about(self, entry: Entry, kept: str, wanted: Container[str]) -> str:
        """Return those about the `wanted` records, whose stored lines are `kept`, or about their activities."""
        derived = self._derive(entry)
        records = turtle.minted_names(entry.body.turtle)
        roots = {*turtle.minted_names(kept), *_GENERATING_ACTIVITY.findall(kept)}
        base = f"{SCHEME}{entry.header.transaction}/"
        roots.update(name for name in map(turtle.name_on, derived.lines) if base + name in wanted)
        reached = _reached_from(roots, derived.lines + derived.shared, stop_at=records)
        lines = [line for line in derived.lines if turtle.name_on(line) in reached]
        shared = [line for line in derived.shared if turtle.name_on(line) in reached]
        return "".join(lines + self._not_yet_stated(shared))

    def completed(self, entry: Entry) -> Entry:
        """Return a copy of an entry whose Turtle ends with the derived statements. Its digests no longer fit it."""
        text = entry.body.turtle + self.turtle_of(entry)
        return entry._replace(body=entry.body._replace(turtle=text))

    def _derive(self, entry: Entry) -> Derived:
        self._recent.appendleft(entry)
        body = entry.body
        try:
            kind, subject, content, _ = json.loads(body.content)
            receipt = json.loads(body.receipt)
        except ValueError:
            # It was erased, or else `verify` reports it. Whatever records it has can still be rescued.
            return Derived()
        module = _module_of(kind, body.turtle)
        left_out = implied.statements(entry.header.transaction, body.turtle)
        source = Source(
            transaction=entry.header.transaction,
            module=module,
            kind=kind,
            subject=subject,
            content=content,
            receipt=receipt,
            turtle=body.turtle + left_out,
            store=self._journal.identity,
            view=self._view,
            turtle_of=self._earlier_turtle,
        )
        derived = _deriver_of(module)(source)
        derived.lines += left_out.splitlines(keepends=True)
        return derived

    def _earlier_turtle(self, transaction: str) -> str:
        for recent in self._recent:
            if recent.header.transaction == transaction:
                return recent.body.turtle
        entry = self._journal.entry(transaction)
        if entry is None:
            return ""
        return entry.body.turtle

    def _not_yet_stated(self, lines: list[str]) -> list[str]:
        if len(self._stated) > _MAX_REMEMBERED:
            self._stated.clear()
        new = [line for line in dict.fromkeys(lines) if line not in self._stated]
        self._stated.update(new)
        return new


@cache
def _deriver_of(module: Module) -> Deriver:
    derive: Deriver = module.part("derived").derive
    return derive


def _module_of(kind: str, records: str) -> Module:
    """Find the module that decided an entry. Its handlers are slow to import, so they are asked last."""
    for module in MODULES:
        if module.command_prefix and kind.startswith(module.command_prefix):
            return module
    first_class = _FIRST_CLASS.match(records)
    # Any module's command may make records of core's, such as an approval.
    if first_class and first_class["prefix"] != _CORE.prefix:
        return MODULE_BY_PREFIX.get(first_class["prefix"], _CORE)
    try:
        handler = HANDLERS[kind]
    except KeyError:  # Only another release has this kind of command.
        return _CORE
    assert isinstance(handler, ModuleHandler)
    return next(module for module in MODULES if module.name == handler.module)


def _reached_from(roots: set[str], lines: Iterable[str], *, stop_at: frozenset[str]) -> set[str]:
    """Name the roots, and every node to which their lines lead without passing through one of `stop_at`."""
    references: dict[str, list[str]] = {}
    for line in lines:
        subject, *others = _REFERENCE.findall(line)
        references.setdefault(subject, []).extend(others)
    reached = set(roots)
    pending = list(roots)
    while pending:
        for name in references.get(pending.pop(), ()):
            if name not in reached and name not in stop_at:
                reached.add(name)
                pending.append(name)
    return reached
