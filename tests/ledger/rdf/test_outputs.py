import pytest

from rightful import BadInput, Ledger
from rightful.core.resources import JOURNAL_FILE

WRITERS = {
    "handoff": lambda ledger, file: ledger.memory("reviewer").export(file),
    "baseline": lambda ledger, file: ledger.baseline.save(file, replace=True),
}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_no_output_replaces_the_journal(ledger, write):
    ledger.memory("reviewer").init("Review")
    with pytest.raises(BadInput, match="is a store's journal"):
        write(ledger, ledger.folder / JOURNAL_FILE)
    with Ledger(ledger.folder) as again:
        assert again.verify().ok
