"""Marks, which make evidence stale in every conversation. They are kept on `SPENDING`, under keyed digests.

A call that uses evidence up leaves one mark while it is in progress, and another when it ends. An invalidation leaves
one. Marks are ordered by the number of their entry, and not by any clock. A lookup notes the number that `SPENDING`
had reached when it began, which is its **horizon**: any mark beyond that makes its result stale.
"""

from collections.abc import Iterable
from datetime import datetime

from rightful.core.iris import Iri
from rightful.gate import records
from rightful.gate.calls import normalize_name
from rightful.gate.commands import InvalidateContent
from rightful.gate.state import GATE, SPENDING, compound_name
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View
from rightful.provenance.validity import has_expired

_LATEST_END = "ended"
_MARKED_KINDS = "marked"


def mark_name(view: View, kind: str, *, key: str | None, scope: str | None) -> str:
    """Name the place of the marks on one key in one scope. With None for either, they are on every one."""
    return f"{_digest(view, kind)}/{_digest(view, kind, normalize_name(key), scope)}"


def _digest(view: View, *parts: str | None) -> str:
    return view.subject(GATE).digest(compound_name("mark", *parts).encode())[:12].hex()


def _group(name: str) -> str:
    return f"marks/{name}"


def horizon(transaction: Transaction) -> int:
    """Give the horizon of a lookup that begins now."""
    return transaction.version_of(SPENDING)


class Marks:
    """Reads the marks on one kind of evidence, as they bear on one scope."""

    def __init__(self, transaction: Transaction, kind: str, scope: str | None) -> None:
        self._transaction = transaction
        self._kind = kind
        self._scopes = list(dict.fromkeys([None, scope]))
        self._exist = bool(transaction.slot(_digest(transaction.view, kind), SPENDING, _MARKED_KINDS))
        self._on_every_key = self._read(None)

    def _read(self, key: str | None) -> list[records.Mark]:
        if not self._exist:
            return []
        view = self._transaction.view
        marks: list[Iri[records.Mark]] = []
        for scope in self._scopes:
            group = _group(mark_name(view, self._kind, key=key, scope=scope))
            marks += map(Iri, self._transaction.state(SPENDING, group).values())
        return view.records(marks)

    def on(self, key: str | None) -> list[records.Mark]:
        """List the marks that bear on a key."""
        if key is None:
            return self._on_every_key
        return self._on_every_key + self._read(key)


def is_in_progress(mark: records.Mark, now: datetime) -> bool:
    """Say whether a mark is that of a call which has not ended."""
    return mark.settles_at is not None and not has_expired(mark.settles_at, now)


def outdates(mark: records.Mark, *, horizon: int, read_at: datetime) -> bool:
    """Say whether a mark makes the result of a lookup stale."""
    if mark.settles_at is not None:
        # This call has no outcome, so it ends by the clock.
        return read_at < mark.settles_at
    return mark.sequence > horizon


def begin(transaction: Transaction, attempt: Iri[records.Attempt], names: Iterable[str], *, until: datetime) -> None:
    """Write that an attempt is in progress on some keys."""
    mark = _mint(transaction, attempt=attempt, settles_at=until)
    for name in names:
        for slot, iri in list(transaction.state(group=_group(name)).items()):
            earlier: Iri[records.Mark] = Iri(iri)
            # This call will end later than any that has lapsed, so its own marks say all that theirs did.
            if slot != _LATEST_END and not is_in_progress(transaction.record(earlier), transaction.received):
                transaction.set_state(slot, None, _group(name))
        _put(transaction, mark, name=name, slot=attempt)


def end(transaction: Transaction, attempt: Iri[records.Attempt], names: Iterable[str]) -> None:
    """Write that an attempt has ended, so that all that was read of its keys until now is stale."""
    mark = _mint(transaction, attempt=attempt)
    for name in names:
        transaction.set_state(attempt, None, _group(name))
        _put(transaction, mark, name=name, slot=_LATEST_END)


def invalidate(transaction: Transaction[InvalidateContent]) -> None:
    """Write that all that was read of a key until now is stale."""
    content = transaction.command.content
    _put(transaction, _mint(transaction, reason=content["reason"]), name=content["mark"], slot=_LATEST_END)


def _mint(
    transaction: Transaction,
    *,
    attempt: Iri[records.Attempt] | None = None,
    settles_at: datetime | None = None,
    reason: str | None = None,
) -> records.Mark:
    mark = records.Mark(
        attempt=attempt,
        sequence=transaction.sequence,
        settles_at=settles_at,
        description=reason,
        generated_at_time=transaction.received,
    )
    return transaction.mint(mark)


def _put(transaction: Transaction, mark: records.Mark, *, name: str, slot: str) -> None:
    transaction.set_state(slot, mark.iri, _group(name))
    kind = name.partition("/")[0]
    if not transaction.slot(kind, group=_MARKED_KINDS):
        transaction.set_state(kind, mark.iri, _MARKED_KINDS)
