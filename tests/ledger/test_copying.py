"""A copy is whole or absent, and all that a store keeps is private."""

import os
import threading
from itertools import count

import pytest
from support import purpose, readings
from support.remembering import actor

from rightful import Ledger
from rightful.core.errors import BadInput, RightfulError
from rightful.core.resources import JOURNAL_FILE


def test_a_copy_beside_a_busy_writer_has_all_that_was_acknowledged(ledger, tmp_path):
    ledger.register("first")
    started, stop = threading.Event(), threading.Event()

    def write():
        for n in count():
            ledger.register(f"e{n}")
            started.set()
            if stop.wait(0.001):
                return

    writer = threading.Thread(target=write)
    writer.start()
    try:
        started.wait()
        before = ledger.session.journal().cut()
        ledger.copy(tmp_path / "copy")
    finally:
        stop.set()
        writer.join()
    with Ledger(tmp_path / "copy") as copy:
        assert copy.session.journal().holds(before) and ledger.session.journal().holds(copy.session.journal().cut())


def test_an_interrupted_copy_leaves_no_store_and_can_be_made_again(store, tmp_path):
    def interrupt(*_):
        raise KeyboardInterrupt

    with Ledger(tmp_path / "source") as source:
        source.register("e")
        with pytest.raises(KeyboardInterrupt):
            source.copy(store, interrupt)
        with Ledger(store) as target, pytest.raises(RightfulError, match=r"no store|not finished"):
            target.verify()
        assert source.copy(store).entries == 1
    with Ledger(store) as target:
        assert target.verify().entries == 1


@pytest.mark.parametrize("left", [b"", b"damage" * 4096])
def test_only_a_damaged_store_is_replaced_and_it_is_kept(ledger, tmp_path, left):
    ledger.register("e")
    ledger.copy(target := tmp_path / "live")
    with pytest.raises(BadInput, match="verifies"):
        ledger.copy(target, replace=True)
    (target / JOURNAL_FILE).write_bytes(left)
    with pytest.raises(BadInput, match="--replace"):
        ledger.copy(target)
    ledger.copy(target, replace=True)
    with Ledger(target) as restored:
        assert restored.export() == ledger.export()
    assert [path.read_bytes() for path in tmp_path.glob(f"live.damaged-*/{JOURNAL_FILE}")] == [left]


def test_every_file_is_private_whatever_the_umask(tmp_path):
    before = os.umask(0o022)
    try:
        (tmp_path / "mine").mkdir()
        with Ledger(tmp_path / "mine") as ledger:
            ledger.run(purpose(), readings(1), entity="e")
            actor(ledger).search("cache")
            ledger.query("ASK { ?s ?p ?o }")
            ledger.copy(tmp_path / "copy")
            made = {str(path.relative_to(tmp_path)): path.stat().st_mode for path in tmp_path.rglob("*")}
    finally:
        os.umask(before)
    assert {"mine/search.sqlite", "mine/index", f"mine/{JOURNAL_FILE}-wal", f"copy/{JOURNAL_FILE}"} <= made.keys()
    assert sorted(name for name, mode in made.items() if mode & 0o077) == ["mine"]
