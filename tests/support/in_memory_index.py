"""An index in this process's memory, which can be made to crash in the middle of a write."""

import pyoxigraph as ox

from rightful.ledger.index.embedded import StoreEditor
from rightful.ledger.index.holdings import Holdings


class Crash(Exception):
    pass


class CrashingEditor(StoreEditor):
    def __init__(self):
        self.store = ox.Store()
        self.writes_left = None
        super().__init__(self.store, Holdings.none(), lambda _: None)

    def _write(self, write, lines):
        if self.writes_left == 0:
            write(lines[: len(lines) // 2])
            raise Crash
        if self.writes_left:
            self.writes_left -= 1
        write(lines)

    def add(self, lines):
        self._write(super().add, lines)

    def remove(self, lines):
        self._write(super().remove, lines)
