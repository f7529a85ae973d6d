"""A store keeps what it acknowledged, whatever its process does to its files, and no call waits for ever."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import psycopg
import pytest
from support import records

from rightful import BadInput, Ledger, StorageFailure
from rightful.journal import postgres_pool, sqlite_locks, waiting
from rightful.journal.location import Location
from rightful.journal.opening import open_journal

INVOICES = [f"A{number}" for number in range(5)]
OPEN = (
    "import sys; from rightful.journal.location import Location; from rightful.journal.opening import open_journal; "
    "journal = open_journal(Location.of(sys.argv[1]))\n"
)
WRITE = OPEN + "with journal.writing(): journal.hold_all()\n"
HOLD = OPEN + "with journal.writing(): journal.hold_all(); print(flush=True); input()\n"


@pytest.fixture
def policy(tmp_path):
    file = tmp_path / "gate.yaml"
    file.write_text("tools: {pay: {mode: allow, key: invoice}, tip: {mode: allow, limits: {cap: {max: 50}}}}")
    return file


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setenv("RIGHTFUL_LOCK_TIMEOUT", "0.3")


def paid(gate):
    return sum(gate.decide("pay", {"invoice": invoice}).outcome == "allow" for invoice in INVOICES)


def read_every_file(folder):
    for file in folder.iterdir():
        if file.is_file():
            file.read_bytes()


def elsewhere(script, store):
    return subprocess.run([sys.executable, "-c", script, store], capture_output=True, text=True, check=False)


@contextmanager
def suspended_writer(store):
    command = [sys.executable, "-c", HOLD, store]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        try:
            writer.stdout.readline()
            writer.send_signal(signal.SIGSTOP)
            os.waitpid(writer.pid, os.WUNTRACED)
            yield writer
        finally:
            writer.kill()


@pytest.mark.parametrize(
    "visit",
    [
        OPEN + "journal.close()",
        "import sqlite3, sys; db = sqlite3.connect(sys.argv[1] + '/journal.sqlite');"
        "db.execute('SELECT count(*) FROM entries'); db.close()",
    ],
    ids=["rightful", "another program"],
)
def test_reading_and_copying_the_files_lets_no_visitor_delete_the_log(ledger, policy, tmp_path, visit):
    gate = ledger.gate(policy, create=True)
    read_every_file(ledger.folder)
    shutil.copytree(ledger.folder, tmp_path / "backup")
    assert elsewhere(visit, ledger.folder).returncode == 0
    assert paid(gate) == 5
    counting = OPEN + "print(len(journal.listed('Judgement')))"
    assert elsewhere(counting, ledger.folder).stdout == "5\n"


def test_a_file_closed_on_another_thread_lets_no_second_writer_in(ledger, impatient):
    with ledger.session.journal(create=True).writing(), ThreadPoolExecutor(1) as thread:
        thread.submit(read_every_file, ledger.folder).result()
        assert f"locked by process {os.getpid()}" in elsewhere(WRITE, ledger.folder).stderr
    assert elsewhere(WRITE, ledger.folder).returncode == 0


def test_a_reader_whose_files_were_closed_still_sees_one_state(ledger):
    ledger.register("first")
    journal = ledger.session.journal()
    rewriting = (
        "import sqlite3, sys; db = sqlite3.connect(sys.argv[1] + '/journal.sqlite', timeout=0, isolation_level=None);"
        "db.execute('DELETE FROM live'); db.execute('PRAGMA wal_checkpoint(TRUNCATE)')"
    )
    journal.engine.rows("PRAGMA shrink_memory")
    with journal.reading():
        key = journal.subject("identity/first").key
        read_every_file(ledger.folder)
        assert elsewhere(rewriting, ledger.folder).returncode == 0
        assert list(journal.state(key, "live")) == ["entity"]
    assert journal.state(key, "live") == {}


def test_only_the_last_to_close_folds_the_log_in(ledger):
    ledger.register("first")
    with Ledger(ledger.folder) as other:
        other.register("second")
    assert (ledger.folder / "journal.sqlite-wal").exists()
    ledger.close()
    assert sorted(file.name for file in ledger.folder.glob("journal*")) == ["journal.sqlite"]


@pytest.mark.parametrize("suffixes", [["-wal"], ["-shm"], ["-wal", "-shm"]])
def test_removing_the_log_stops_every_writer_and_loses_nothing(ledger, policy, suffixes):
    gate = ledger.gate(policy, create=True)
    assert paid(gate) == 5
    for suffix in suffixes:
        (ledger.folder / f"journal.sqlite{suffix}").unlink()
    assert "was removed while the store was in use" in elsewhere(WRITE, ledger.folder).stderr
    with pytest.raises(StorageFailure, match="was removed"):
        gate.decide("tip", {})
    ledger.close()
    with Ledger(ledger.folder) as reopened:
        assert paid(reopened.gate(policy)) == 0
        assert reopened.verify().ok


def test_a_backup_of_hard_links_cannot_undo_commits(ledger, policy, tmp_path):
    gate = ledger.gate(policy, create=True)
    shutil.copytree(ledger.folder, tmp_path / "linked", copy_function=os.link)
    assert paid(gate) == 5
    ledger.close()
    with pytest.raises(StorageFailure, match="hard link"):
        Ledger(tmp_path / "linked").verify()
    shutil.rmtree(tmp_path / "linked")
    assert paid(ledger.gate(policy)) == 0


def test_a_copy_that_is_not_in_wal_mode_is_put_back_in_it(ledger, policy):
    assert paid(ledger.gate(policy, create=True)) == 5
    ledger.close()
    with closing(sqlite3.connect(ledger.folder / "journal.sqlite")) as db:
        db.execute("PRAGMA journal_mode = DELETE")
    assert paid(ledger.gate(policy)) == 0
    assert ledger.session.journal().engine.rows("PRAGMA journal_mode") == [("wal",)]


def test_a_call_gives_up_on_a_suspended_writer_and_names_it(store, policy, impatient):
    with Ledger(store) as ledger:
        gate = ledger.gate(policy, create=True)
        with suspended_writer(store) as writer:
            with pytest.raises(StorageFailure, match=rf"after 0\.3 s.* {writer.pid} ") as raised:
                gate.decide("pay", {"invoice": "A0"})
            assert raised.value.code == "locked"
            assert ("idle in transaction" if ledger.location.url else "suspended") in raised.value.message
            assert ledger.calls.unconfirmed() == []  # Reading goes on.
        os.environ.pop("RIGHTFUL_LOCK_TIMEOUT")
        assert paid(gate) == 5


def test_after_a_long_turn_a_writer_lets_one_that_waits_go_first(ledger, monkeypatch):
    journal = ledger.session.journal(create=True)
    this_thread = threading.current_thread()
    is_waiting = threading.Event()
    may_look = threading.Event()
    turns = []

    def wait_until(attempt, seconds):
        # The other writer looks at the lock only once this one is back, and has stopped for it.
        if threading.current_thread() is this_thread:
            may_look.set()
        else:
            is_waiting.set()
            may_look.wait(60)
        return waiting.wait_until(attempt, 60)

    def write(name):
        with ledger.session.journal().writing():
            turns.append(name)

    with ThreadPoolExecutor(1) as thread:
        thread.submit(ledger.session.journal).result()
        monkeypatch.setattr(sqlite_locks, "wait_until", wait_until)
        monkeypatch.setattr(sqlite_locks, "LONGEST_PAUSE", 0)
        with journal.writing():
            thread.submit(write, "waiting")
            assert is_waiting.wait(60)
        write("busy")
        may_look.set()
    assert turns == ["waiting", "busy"]


def test_a_call_names_another_program_that_is_writing(ledger, impatient):
    ledger.register("first")
    holding = (
        "import sqlite3, sys; db = sqlite3.connect(sys.argv[1] + '/journal.sqlite');"
        "db.execute('BEGIN IMMEDIATE'); print(flush=True); sys.stdin.read()"
    )
    command = [sys.executable, "-c", holding, ledger.folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as shell:
        shell.stdout.readline()
        with pytest.raises(StorageFailure, match=f"process {shell.pid} "):
            ledger.register("second")


@pytest.mark.parametrize("seconds", ["soon", "0", "-1", "nan", "inf"])
def test_a_timeout_that_is_no_number_of_seconds_is_refused(ledger, monkeypatch, seconds):
    monkeypatch.setenv("RIGHTFUL_LOCK_TIMEOUT", seconds)
    with pytest.raises(BadInput, match="RIGHTFUL_LOCK_TIMEOUT is a number of seconds"):
        ledger.register("first")


def sessions(database):
    with psycopg.connect(database) as db:
        others = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
        return db.execute(f"{others} AND backend_type = 'client backend'").fetchone()[0]


def test_more_threads_than_the_server_has_connections_share_a_few(database, policy, monkeypatch):
    monkeypatch.setenv("RIGHTFUL_LOCK_TIMEOUT", "120")
    together = threading.Barrier(120)  # The server takes 100.

    def tip(_):
        together.wait()
        outcome = gate.decide("tip", {}).outcome
        together.wait()
        return outcome

    with Ledger(database) as ledger, ThreadPoolExecutor(120) as threads:
        gate = ledger.gate(policy, create=True)
        assert sorted(threads.map(tip, range(120))) == ["allow"] * 50 + ["deny"] * 70
        assert sessions(database) <= postgres_pool.SIZE
        assert len(records(ledger, "Attempt")) == 50


def test_a_full_pool_is_a_clear_error_and_recovers(database, impatient, monkeypatch):
    monkeypatch.setattr(postgres_pool, "SIZE", 1)
    with (
        closing(open_journal(Location.of(database), create=True)) as first,
        closing(open_journal(first.location)) as second,
    ):
        with first.reading(), pytest.raises(StorageFailure, match="have all 1 connections"):
            second.last_position()
        assert second.last_position() == 0


def test_closing_the_last_ledger_closes_its_connections(database):
    with Ledger(database) as ledger:
        ledger.register("first")
    deadline = time.monotonic() + 10
    while sessions(database):  # The server takes a moment to notice.
        assert time.monotonic() < deadline
        time.sleep(0.02)
