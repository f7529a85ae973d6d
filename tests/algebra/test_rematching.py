"""A row counts once, and for the right entity, while the loads that match it are replaced and withdrawn."""

import pytest
from support.fridges import MASTER, fridges, load, rows
from support.in_memory_index import MemoryIndex

from rightful import Ledger
from rightful.core.iris import Iri

BY_SERIAL = {"match": "ex:serial"}
SWAPPED = MASTER.replace("SN-1", "SN-0").replace("SN-2", "SN-1").replace("SN-0", "SN-2")
TWO_LIKE_ROWS = rows(("SN-1", 1)) * 2


@pytest.fixture
def ledger(tmp_path):
    with Ledger(tmp_path / "store") as ledger:
        load(ledger, tmp_path)
        ledger.run(fridges(BY_SERIAL), TWO_LIKE_ROWS)
        yield ledger


@pytest.fixture
def concerned(ledger):
    """Name the entity of each current row, by an index that has followed every step."""
    index = MemoryIndex(ledger)

    def names():
        statements = index.statements()
        assert statements == MemoryIndex(ledger).statements()
        entities = [Iri(line.split()[2][1:-1]) for line in statements if "#concerns>" in line]
        assert len(entities) == len(index.current("RawData"))
        return [entity.name for entity in ledger.session.view().records(entities)]

    return names


def test_a_wrongly_matched_row_leaves_at_once_and_comes_back_corrected(ledger, tmp_path, concerned):
    load(ledger, tmp_path, SWAPPED)
    assert concerned() == ["ex:dairy"] * 2
    ledger.retract("master@1", "The serials were swapped")
    assert concerned() == []
    ledger.run(fridges(BY_SERIAL), TWO_LIKE_ROWS)
    assert concerned() == ["ex:fish"] * 2


@pytest.mark.parametrize("is_erased", [False, True])
def test_a_match_that_the_next_version_confirms_outlasts_a_later_move(ledger, tmp_path, concerned, is_erased):
    if is_erased:
        ledger.approvals.enrol("officer", ["eraser"])
        ledger.erase("load/master", "Request 7", confirm=True, by="officer")
    else:
        ledger.retract("master@1", "A limit was wrong")
    assert concerned() == []
    confirming = load(ledger, tmp_path, MASTER.replace("maxTemp 2", "maxTemp 5"))
    assert concerned() == ["ex:dairy"] * 2
    load(ledger, tmp_path, SWAPPED)
    assert ledger.run(fridges(BY_SERIAL), TWO_LIKE_ROWS).new == 0
    assert concerned() == ["ex:dairy"] * 2
    ledger.retract(f"master@{confirming.version}", "Its serials were wrong too")
    assert concerned() == []


def test_a_row_is_one_however_purposes_name_its_entity(ledger, tmp_path, concerned):
    load(ledger, tmp_path, SWAPPED)
    ledger.run(fridges(BY_SERIAL, version="2"), TWO_LIKE_ROWS)
    assert concerned() == ["ex:fish"] * 2
    ledger.run(fridges(None, register=True, version="3"), TWO_LIKE_ROWS)
    assert concerned() == ["SN-1"] * 2
