"""Opening a store. Nothing is created until something is written, so reading a missing store is an error."""

import os
import threading
from typing import Self

from rightful.api.gitignore import ignore_store
from rightful.api.key_migration import keys_in_store, move_keys
from rightful.journal.journal import Journal
from rightful.journal.location import Location

DEFAULT_STORE = ".rightful"


class Store:
    """The connection that the parts of `Ledger` share. Each thread gets a journal connection of its own."""

    def __init__(self, store: str | os.PathLike[str] | None = None) -> None:
        self.location = Location.of(store or os.environ.get("RIGHTFUL_STORE") or DEFAULT_STORE)
        self.folder = self.location.folder
        self._local = threading.local()

    def _journal(self, *, create: bool = False) -> Journal:
        journal: Journal | None = getattr(self._local, "journal", None)
        if journal is None:
            journal = self._local.journal = self.location.open(create=create)
            self._protect(journal)
        return journal

    def _protect(self, journal: Journal) -> None:
        """Keep the store out of git, and private keys out of the store."""
        keys = keys_in_store(self.folder, journal)
        ignore_store(self.folder, keys)
        if keys:
            move_keys(keys, self.folder, journal)

    def close(self) -> None:
        """Close this thread's connection. Another thread's closes when that thread ends."""
        if journal := getattr(self._local, "journal", None):
            journal.close()
        vars(self._local).clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
