import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from filelock import FileLock
from graph.toy import append, entry

from rightful import Ledger
from rightful.core.errors import BadInput, StorageFailure
from rightful.core.resources import JOURNAL_FILE
from rightful.journal.sqlite import SqliteJournal
from rightful.ledger.index import embedded as index_store
from rightful.ledger.index import service
from rightful.ledger.index.embedded import EmbeddedIndex

SIZES = "SELECT ?size { [] a alg:Nut ; alg:size ?size } ORDER BY ?size"
ENDLESS = "SELECT (COUNT(*) AS ?n) { " + " ".join(f"?s{n} ?p{n} ?o{n} ." for n in range(9)) + " }"


def sizes(ledger, **options):
    return [row["size"] for row in ledger.query(SIZES, **options)]


def indexed(folder, progress=lambda done, total: None):
    """What the index holds once it has caught up, in this process."""
    with closing(SqliteJournal(folder)) as journal, closing(EmbeddedIndex(folder)) as store:
        found = store.current(journal, progress).query(SIZES, prefixes=index_store.turtle.PREFIXES)
        return [float(row[0].value) for row in found]


def wait_for(lock):
    FileLock(lock).acquire(timeout=10, poll_interval=0.01).lock.release()


@pytest.fixture
def folder(tmp_path):
    append(tmp_path, entry(1), entry(2))
    return tmp_path


@pytest.fixture
def ledger(folder):
    with Ledger(folder) as graphs:
        yield graphs


def test_one_worker_catches_up_before_each_query_and_ends_with_the_ledger(ledger, folder):
    seen = []
    assert sizes(ledger) == [1, 2]
    worker = ledger.session.index._worker
    append(folder, entry(3))
    assert sizes(ledger, progress=lambda *step: seen.append(step)) == [1, 2, 3]
    assert seen == [(0, 1), (1, 1)]
    assert ledger.session.index._worker is worker
    assert (folder / "index").stat().st_mode & 0o077 == 0
    ledger.close()
    assert not worker.is_running()


def test_the_index_holds_the_journals_triples_and_the_ontology_and_nothing_else(ledger):
    exported = ledger.export(format="ntriples") + ledger.export(part="ontology", format="ntriples")
    assert ledger.query("SELECT (COUNT(*) AS ?n) { ?s ?p ?o }") == [{"n": exported.count("\n")}]


def test_an_index_of_another_release_is_rebuilt(folder, monkeypatch):
    indexed(folder)
    seen = []
    indexed(folder, lambda *step: seen.append(step))
    assert seen == []
    monkeypatch.setattr(index_store, "release_digest", lambda: "another")
    assert indexed(folder, lambda *step: seen.append(step)) == [1, 2]
    assert seen == [(0, 2), (2, 2)]


def test_an_index_deleted_or_damaged_is_rebuilt(ledger, folder):
    assert sizes(ledger) == [1, 2]
    shutil.rmtree(folder / "index", ignore_errors=True)
    assert sizes(ledger) == [1, 2]
    for pattern, content in [("*.sst", b"damage" * 99), ("CURRENT", None), ("cursor.json", b'{"journal"')]:
        ledger.close()
        for path in list((folder / "index").rglob(pattern)):
            path.write_bytes(content) if content else path.unlink()
        assert sizes(ledger) == [1, 2]


@pytest.mark.skipif(sys.platform != "linux", reason="the worker's memory is watched on Linux only")
@pytest.mark.parametrize("query", ["SELECT * { ?s ?p ?o }", "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }"])
def test_damage_that_only_a_query_meets_is_rebuilt(ledger, folder, monkeypatch, query):
    monkeypatch.setattr(service, "MAX_MEMORY", 200_000_000)
    append(folder, *map(entry, range(3, 600)))
    before = ledger.query(query)
    ledger.close()
    for path in (folder / "index").rglob("*.sst"):
        if (size := path.stat().st_size) > 20_000:
            with path.open("r+b") as file:
                file.seek(size // 2)
                file.write(b"damage" * 9)
    assert sorted(map(str, ledger.query(query))) == sorted(map(str, before))


def test_a_store_that_lost_its_triples_is_not_believed(folder):
    indexed(folder)
    shutil.rmtree(folder / "index" / "oxigraph")
    assert indexed(folder) == [1, 2]


def test_an_index_of_another_journal_is_rebuilt(folder):
    indexed(folder)
    append(folder / "other", entry(7), entry(8))
    shutil.copy(folder / "other" / JOURNAL_FILE, folder / JOURNAL_FILE)
    assert indexed(folder) == [7, 8]


@pytest.mark.parametrize("replace", [shutil.copy, shutil.move])
def test_a_warm_worker_notices_a_journal_put_in_the_place_of_its_own(ledger, folder, replace):
    append(folder / "other", entry(7), entry(8))
    assert [sizes(ledger) for _ in range(3)] == [[1, 2]] * 3
    replace(folder / "other" / JOURNAL_FILE, folder / JOURNAL_FILE)
    assert sizes(ledger) == [7, 8]


def test_an_interrupted_catch_up_resumes(folder, monkeypatch):
    monkeypatch.setattr(index_store, "_BATCH_CHARACTERS", 1)
    monkeypatch.setattr(index_store, "_BULK_CHARACTERS", 1)
    append(folder, entry(3), entry(4), entry(5))
    with pytest.raises(ZeroDivisionError):
        indexed(folder, lambda done, total: 1 / (done - 2))
    totals = set()
    assert indexed(folder, lambda done, total: totals.add(total)) == [1, 2, 3, 4, 5]
    assert totals == {3}


@pytest.mark.parametrize("crash", [False, True])
def test_nothing_survives_of_a_history_that_a_backup_replaced(folder, monkeypatch, crash):
    indexed(folder)
    with closing(SqliteJournal(folder)) as journal:
        before = journal.cut()
    backup = (folder / JOURNAL_FILE).read_bytes()
    append(folder, entry(3))
    with monkeypatch.context() as patch:
        if crash:  # The triples are on disk, but the cursor never says that they are done.
            write = EmbeddedIndex._write_cursor
            patch.setattr(
                EmbeddedIndex, "_write_cursor", lambda self, cursor: write(self, cursor._replace(done=before))
            )
        indexed(folder)
    (folder / JOURNAL_FILE).write_bytes(backup)
    append(folder, entry(9))
    assert indexed(folder) == [1, 2, 9]


def test_a_damaged_entry_is_a_storage_failure(ledger, folder):
    append(folder, ("f" * 32, "<Nut1> a .\n"))
    for read in (lambda: sizes(ledger), ledger.validate, ledger.export):
        with pytest.raises(StorageFailure, match="verify"):
            read()


def test_ledgers_take_turns_and_never_fail_on_the_lock(folder):
    def ask(_):
        with Ledger(folder) as graphs:
            return [sizes(graphs) for _ in range(3)]

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(ask, range(3))) == [[[1, 2]] * 3] * 3


def test_waiting_is_not_timed_and_an_idle_worker_lets_go(ledger, folder):
    with ThreadPoolExecutor() as pool:
        with FileLock(folder / "index.lock"):
            answer = pool.submit(sizes, ledger, timeout=0.5)
            time.sleep(0.8)
            assert not answer.done()
        assert answer.result() == [1, 2]
    wait_for(folder / "index.lock")


def test_a_query_that_runs_on_crashes_or_floods_leaves_the_ledger_usable(ledger, monkeypatch):
    monkeypatch.setattr(service, "MAX_RESULT", 1_000_000)
    for query, timeout, code in [
        (ENDLESS, 0.1, "timeout"),
        (f"ASK {{ FILTER({'(' * 50_000}1{')' * 50_000}) }}", 20, "query-crashed"),
        (ENDLESS.replace("(COUNT(*) AS ?n)", "*"), 20, "too-large"),
    ]:
        with pytest.raises(BadInput) as refusal:
            ledger.query(query, timeout=timeout)
        assert refusal.value.code == code
    assert sizes(ledger) == [1, 2]


def test_a_busy_worker_of_an_unguarded_script_dies_with_it(folder):
    (folder / "pyoxigraph.py").write_text("raise SystemExit('the current folder was searched')")
    script = f"""
from rightful import Ledger
ledger = Ledger({str(folder)!r})
ledger.query("ASK {{}}")
print("ready", flush=True)
ledger.query({ENDLESS!r})
"""
    with subprocess.Popen([sys.executable, "-P", "-c", script], cwd=folder, stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline() == b"ready\n"
        time.sleep(0.2)
        os.kill(parent.pid, signal.SIGKILL)
    wait_for(folder / "index.lock")


@pytest.mark.skipif(sys.platform != "linux", reason="the worker's memory is watched on Linux only")
def test_queries_that_run_out_of_memory_rebuild_the_index_only_once(ledger, monkeypatch, folder):
    monkeypatch.setattr(service, "MAX_MEMORY", 150_000_000)
    append(folder, entry(3))
    tables = " ".join(f"VALUES ?{name} {{ {' '.join(map(str, range(30)))} }}" for name in "abcdef")
    loads = []
    ledger.query("ASK {}")
    for _ in range(2):
        with pytest.raises(BadInput, match="too much memory"):
            ledger.query(f"SELECT * {{ {tables} }} ORDER BY ?a", progress=lambda done, total: loads.append(done))
    assert loads.count(0) == 1


def test_a_folder_of_the_user_that_is_called_index_keeps_its_files(ledger):
    ledger.register("first")
    theirs = ledger.folder / "index" / "notes.txt"
    theirs.parent.mkdir()
    theirs.write_text("mine")
    assert ledger.query('ASK { ?entity core:name "first" }')
    ledger.discard_index()
    assert [path.read_text() for path in theirs.parent.iterdir()] == ["mine"]


def test_a_file_of_the_user_that_is_called_index_is_never_deleted(ledger):
    ledger.register("first")
    (ledger.folder / "index").write_text("mine")
    with pytest.raises(StorageFailure, match="Move it away"):
        ledger.query("ASK {}")
    assert (ledger.folder / "index").read_text() == "mine"
