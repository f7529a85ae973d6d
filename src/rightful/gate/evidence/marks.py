"""Marks, which make evidence stale in every conversation. They are kept on `SPENDING`, under keyed digests.

A call that uses evidence up leaves one mark while it is in progress, and another when it ends. An invalidation leaves
one. Marks are ordered by the number of their entry, and not by any clock. A lookup notes the number that `SPENDING`
had reached when it began, which is its **horizon**: any mark beyond that makes its result stale.
"""

import hmac
from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from rightful.core.iris import Iri
from rightful.gate import records
from rightful.gate.calls import normalize_name
from rightful.gate.commands import InvalidateContent
from rightful.gate.state import GATE, SPENDING, compound_name
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View
from rightful.provenance.validity import has_expired

_LATEST_END = "ended"
_LATEST_OF_KIND = "marked"
_MAX_REMEMBERED = 10_000


def mark_name(view: View, kind: str, *, key: str | None, scope: str | None) -> str:
    """Name the place of the marks on one key in one scope. With None for either, they are on every one."""
    return _name(view.subject(GATE).secret, kind, key, scope)


@lru_cache(maxsize=_MAX_REMEMBERED)
def _name(secret: bytes, kind: str, key: str | None, scope: str | None) -> str:
    return f"{_digest(secret, kind)}/{_digest(secret, kind, normalize_name(key), scope)}"


def _digest(secret: bytes, *parts: str | None) -> str:
    return hmac.digest(secret, compound_name("mark", *parts).encode(), "sha256")[:12].hex()


def _kind_part(name: str) -> str:
    return name.partition("/")[0]


def _group(name: str) -> str:
    return f"marks/{name}"


def horizon(transaction: Transaction) -> int:
    """Give the horizon of a lookup that begins now."""
    return transaction.version_of(SPENDING)


class _Remembered(NamedTuple):
    """The marks that have been read on one kind in one scope, while one mark was the kind's latest."""

    latest: Iri
    by_key: dict[str | None, list[records.Mark]]


class Marks:
    """Reads the marks on one kind of evidence, as they bear on one scope."""

    def __init__(self, transaction: Transaction, kind: str, scope: str | None) -> None:
        self._transaction = transaction
        self._kind = kind
        self._scopes = list(dict.fromkeys([None, scope]))
        view = transaction.view
        latest = transaction.slot(_kind_part(mark_name(view, kind, key=None, scope=None)), SPENDING, _LATEST_OF_KIND)
        self._known: dict[str | None, list[records.Mark]] | None = None
        if latest:
            # All of a kind's marks follow from its latest, so what has been read holds until there is another.
            remembered = view.cache.get((Marks, kind, scope), lambda _: _Remembered(latest, {}))
            if remembered.latest != latest:
                remembered = view.cache.put((Marks, kind, scope), _Remembered(latest, {}))
            self._known = remembered.by_key
        self._on_every_key = self._on_just(None)

    def _on_just(self, key: str | None) -> list[records.Mark]:
        if self._known is None:
            return []
        if key not in self._known:
            if len(self._known) >= _MAX_REMEMBERED:
                self._known.clear()
            self._known[key] = self._read(key)
        return self._known[key]

    def _read(self, key: str | None) -> list[records.Mark]:
        view = self._transaction.view
        marks: list[Iri[records.Mark]] = []
        for scope in self._scopes:
            group = _group(mark_name(view, self._kind, key=key, scope=scope))
            marks += [Iri(iri) for _, iri in sorted(self._transaction.state(SPENDING, group).items())]
        return view.records(marks)

    def on(self, key: str | None) -> list[records.Mark]:
        """List the marks that bear on a key."""
        if key is None:
            return self._on_every_key
        return self._on_every_key + self._on_just(key)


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
    transaction.set_state(_kind_part(name), mark.iri, _LATEST_OF_KIND)
