"""An index in this process's memory, which can be made to crash in the middle of a write."""

import pyoxigraph as ox

from rightful.core.iris import SCHEME, Iri
from rightful.ledger.index.holdings import Holdings
from rightful.ledger.index.store_editor import StoreEditor
from rightful.ledger.index.upkeep import keep_up


class Crash(Exception):
    pass


class CrashingEditor(StoreEditor):
    def __init__(self):
        self.store = ox.Store()
        self.writes_left = None
        super().__init__(self.store, Holdings.none(), lambda _: None)

    def _change(self, *, removed, added):
        if self.writes_left == 0:
            half = (len(removed) + len(added)) // 2
            super()._change(removed=removed[:half], added=added[: max(half - len(removed), 0)])
            raise Crash
        if self.writes_left:
            self.writes_left -= 1
        super()._change(removed=removed, added=added)


class MemoryIndex(CrashingEditor):
    """The changing part of a ledger's index, without the entries' own triples."""

    def __init__(self, ledger):
        super().__init__()
        self._session = ledger.session
        self.holdings = self.holdings._replace(has_ontology=True)

    def statements(self):
        """Catch up, and return what is said of Rightful's records, as lines of N-Triples."""
        keep_up(self, self._session.journal(), now=self._session.now(), load_entries=_ignore, progress=_ignore)
        quads = self.store.quads_for_pattern(None, None, None, ox.DefaultGraph())
        return {f"{quad.triple} .\n" for quad in quads if quad.subject.value.startswith(SCHEME)}

    def current(self, *kinds):
        iris = {Iri(line[1 : line.index(">")]) for line in self.statements() if "core#current>" in line}
        return {iri for iri in iris if iri.kind in kinds}


def _ignore(*_):
    pass
