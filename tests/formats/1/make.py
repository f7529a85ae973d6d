"""Makes the store beside this file, with every kind of record. Once format 1 is released, it is never run again.

PYTHONPATH=tests .venv/bin/python tests/formats/1/make.py
"""

import lzma
import os
from contextlib import chdir
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import time_machine
from archive import archive
from counter import counter
from damage import kiln
from formats.reader import Store
from support import ACT, purpose, readings
from talks import talks
from workshop import workshop

from rightful import Ledger
from rightful.api.harness.receiving import Receiver

HERE, WORK = Path(__file__).absolute().parent, Path()
SPAN = {"traceId": "ab" * 16, "spanId": "01" * 8, "name": "execute_tool read"}


def fill():
    """Each of these writes to `store` in the working folder, so that no path of the machine is recorded."""
    kiln(WORK)
    for ledger in (workshop(WORK)[0], archive(WORK), talks(WORK / "store"), counter(WORK)):
        ledger.close()
    with Ledger("store") as ledger:
        assert not Receiver(ledger).receive({"resourceSpans": [{"scopeSpans": [{"spans": [SPAN]}]}]}, "bot")
        ledger.run(purpose(actions={"warn": ACT}, policy={"advisory": True}), readings(1), entity="press-1")
        ledger.gate("gate.yaml", conversation="forgotten").decide("drop", {})
        ledger.approvals.enrol("privacy", ["eraser"])
        ledger.erase("forgotten", "On request", confirm=True, by="privacy")
        ledger.anchor(HERE / "anchor.json", by="privacy")


os.environ["LOGNAME"] = "maker"  # Whoever is not named is the user.
with TemporaryDirectory() as folder, chdir(folder), time_machine.travel(datetime(2026, 3, 3, tzinfo=UTC)):
    fill()
    store = Store(WORK / "store")
    assert not any(str(path).encode() in text for path in (folder, HERE.parents[2]) for text in store.texts)
    assert not Path("store/journal.sqlite-wal").exists()
    (HERE / "journal.sqlite.xz").write_bytes(lzma.compress(Path("store/journal.sqlite").read_bytes()))
print(f"{len(store.entries)} entries, with {len(store.records)} records of {len({*store.records.values()})} classes")
