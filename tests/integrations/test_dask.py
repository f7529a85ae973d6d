"""Whatever the workers, and whatever becomes of them, the answers are those of one process."""

import gzip
import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import apsw
import psutil
import pytest
from distributed import Client, LocalCluster
from support import ACT, READING, purpose, reading, readings, rightful

from rightful import BadInput, Ledger, StorageFailure
from rightful.algebra.operators import aggregation
from rightful.core.resources import EXAMPLES
from rightful.graph import turtle
from rightful.integrations.dask import Cluster, ingestion, pool
from rightful.integrations.dask.spool import Parcel
from rightful.integrations.dask.tasks import Target, Task, do_nothing, perform
from rightful.journal.location import Location
from rightful.ledger import writer
from rightful.ledger.command import Command

ACTING = purpose(
    events={"reading": READING | {"entity": {"from": "who", "register": True}}},
    actions={"go": ACT},
    aggregate={"min-signals": 2},
)
ROWS = [reading(n, n % 7, who=f"e{n % 5}") for n in range(120)]


@contextmanager
def dask_cluster(workers):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=workers, threads_per_worker=1, processes=True, **options) as cluster:
        yield cluster.scheduler_address


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.getbasetemp() / "data"))
        with dask_cluster(2) as address:
            yield address


@pytest.fixture
def pair(store, tmp_path):
    with Ledger(tmp_path / "plain") as plain, Ledger(store) as split:
        yield plain, split


def concluded(ledger):
    """The results of each entity, in order, across all its purposes."""
    found = defaultdict(list)
    for entry in ledger.session.journal().entries():
        entity = Command.stored_in(entry.body).subject.rpartition("/")[2]
        for record in turtle.read(entry.header.transaction, entry.body.turtle):
            if record.get("prov:wasGeneratedBy") or record.type == "alg:Entity":
                plain = {k: v for k, v in record.properties.items() if "urn:rightful:" not in repr(v)}
                if Command.stored_in(entry.body).kind == "refuse":
                    del plain["prov:generatedAtTime"]
                    plain["core:description"] = plain["core:description"].partition("different row")[0]
                found[entity].append((record.type, plain))
    return found


def told(ledger, summary):
    """A summary, with the subject, version and name of each record in place of its IRI."""

    def place(iri):
        entry = iri and ledger.session.journal().entry(iri.transaction)
        return entry and (Command.stored_in(entry.body).subject, entry.header.version, iri.local)

    rejections = [
        replace(e, id=place(e.id), message=e.message.partition("different row")[0]) for e in summary.rejections
    ]
    latest = {"latest_action": place(summary.latest_action), "latest_result": place(summary.latest_result)}
    return repr(replace(summary, rejections=rejections, **latest))


def run_both(pair, *arguments, scheduler, **options):
    plain, split = pair
    expected = plain.run(*arguments, **options)
    summary = split.run(*arguments, **options, scheduler=scheduler, batch=7)
    assert told(split, summary) == told(plain, expected)
    assert concluded(split) == concluded(plain)
    return summary


@pytest.mark.parametrize("twice", [False, True], ids=["once", "every task twice"])
@pytest.mark.takes_turns("store")
def test_arrows_aliases_and_composites_conclude_as_in_one_process(pair, scheduler, monkeypatch, twice):
    submit = pool.Pool.submit

    def after_a_lost_attempt(self, label, function):
        perform(Task.of(self._target, function))
        submit(self, label, function)

    if twice:
        monkeypatch.setattr(pool.Pool, "submit", after_a_lost_attempt)
    folder = EXAMPLES / "sales-support"
    for ledger in pair:
        ledger.arrows.declare(folder / "arrows.yaml")
    run_both(pair, folder / "support.yaml", folder / "tickets.csv", scheduler=scheduler)
    summary = run_both(pair, folder / "sales.yaml", *[folder / "visits.csv"] * 2, scheduler=scheduler)
    assert summary.new == summary.duplicates > 0 < len(summary.actions)
    monkeypatch.setattr(pool.Pool, "submit", submit)
    assert pair[1].replay(scheduler=scheduler) == pair[0].replay()
    assert pair[1].verify().ok


@pytest.mark.takes_turns("store")
def test_odd_rows_fare_as_in_one_process(pair, scheduler):
    known, new = {"entity": "who", "id": "id"}, {"entity": {"from": "who", "register": True}, "match": {"kind": "new"}}
    odd = purpose(
        events={"reading": READING | known, "first": READING | new},
        evidence={"sample": {"of": ["reading", "first"]}},
        entities={"press": {"identifiers": ["p-1"]}},
        actions={"go": ACT},
    )
    first = [
        reading(0, 1, who="lathe", id="too-early"),
        *[reading(1, 2, who="lathe", kind="new")] * 9,
        *(reading(n, n, who=("press", "p-1")[n % 2], id=n) for n in range(12)),
        reading(2, 1, who="lathes", id="misspelt"),
        reading(3, "much", who="press", id="bad"),
        reading(4, 1),
        reading(3, 3, who="press", id=3),
    ]
    second = [*first[1:4], reading(20, -1, who="p-1", id="late"), reading(21, 9, who="press", id=5)]
    summary = run_both(pair, odd, first, second, scheduler=scheduler)
    # The row that came too early is evaluated once its entity is registered.
    assert (summary.rows, summary.duplicates, summary.refused) == (31, 4, 4)
    assert {each.reason for each in summary.rejections} == {"unregistered-entity", "bad-row", "conflicting-id"}
    assert "Did you mean 'lathe'" in str(concluded(pair[1])["lathes"])


@pytest.mark.takes_turns("store")
def test_repeated_hours_lookalikes_and_repeats_fare_as_in_one_process(pair, scheduler, tmp_path):
    event = {"time": {"from": "at", "zone": "Europe/Rome"}, "entity": {"from": "who", "register": True}}
    local = purpose(events={"reading": READING | event}, actions={"go": ACT})
    clocks = ["01:30", "02:00", "02:30", "02:00", "02:30", "03:00"]
    rows = [{"at": f"2025-10-26 {at}", "value": 1, "who": who} for at in clocks for who in ("A-1", "b", "a 1")]
    (tmp_path / "again.json").write_text(json.dumps(rows))
    summary = run_both(pair, local, rows, tmp_path / "again.json", scheduler=scheduler)
    assert (summary.actions, summary.unreadable) == ({"go": 12}, 12)
    assert summary.files["again.json"].repeats == {"Python": 12}
    assert pair[1].what_if(local).ok


@pytest.mark.takes_turns("store")
def test_files_name_their_entities_and_the_rows_before_a_bad_file_are_kept(pair, scheduler, tmp_path):
    text = "".join(json.dumps(row) + "\n" for row in readings(1, 2, 3))
    files = [tmp_path / name for name in ("a.1.jsonl", "b.jsonl.gz", "empty.csv")]
    for file, content in zip(files, [text.encode(), gzip.compress(text.encode()), b""], strict=True):
        file.write_bytes(content)
    for ledger, options in zip(pair, [{}, {"scheduler": scheduler}], strict=True):
        with pytest.raises(BadInput, match="is empty"):
            ledger.run(purpose(), *files, entity_from_file=True, **options)
    assert run_both(pair, purpose(), *files[:2], entity_from_file=True, scheduler=scheduler).duplicates == 6
    assert set(concluded(pair[1])) == {"a.1", "b", "empty"}


def test_a_live_stream_is_committed_while_it_waits(ledger, scheduler):
    source, sink = os.pipe()
    os.write(sink, "".join(json.dumps(row) + "\n" for row in ROWS[:10]).encode())
    seen = []

    def progress(done, total):
        if done == 10 and not seen:
            seen.append(len(concluded(ledger)))
            os.close(sink)

    with os.fdopen(source, "rb") as stream:
        assert ledger.run(ACTING, stream, scheduler=scheduler, progress=progress).new == 10
    assert seen == [5]


@pytest.mark.takes_turns("store")
def test_replay_and_validate_find_what_one_process_finds(store, scheduler, monkeypatch):
    with Ledger(store) as ledger:
        ledger.run(ACTING, ROWS[:30])
        with monkeypatch.context() as patch:
            patch.setattr(aggregation, "_confidence", lambda *_: 1.5)
            patch.setattr(writer.AcceptedForms, "check", lambda *_: [])
            ledger.run(ACTING, ROWS[30:70])
        ledger.run(ACTING, ROWS[70:])
        audit, report, seen = ledger.replay(), ledger.validate(), []
        assert len(audit.findings) < audit.problems < audit.entries
        assert ledger.replay(lambda *each: seen.append(each), scheduler=scheduler) == audit
        assert seen[-1] == (ledger.session.journal().last_position(),) * 2
        split = ledger.validate(scheduler=scheduler)
        assert report.violations
        assert (split, split.render("turtle").count("\n")) == (report, report.render("turtle").count("\n"))


def test_a_damaged_entry_is_the_same_error(ledger, scheduler):
    ledger.run(ACTING, ROWS[:10])
    database = apsw.Connection(str(ledger.folder / "journal.sqlite"))
    database.execute("DROP TRIGGER entries_no_update; UPDATE entries SET body = x'00' WHERE position = 9")
    database.close()
    for check in (ledger.replay, ledger.validate):
        with pytest.raises(StorageFailure, match=r"Entry 9 .* is damaged"):
            check(scheduler=scheduler)


def is_worker(process):
    return "rightful.integrations.dask.local" in process.cmdline()


@pytest.mark.takes_turns("store")
def test_an_ended_worker_is_retried_and_the_last_is_an_error(pair):
    plain, split = pair
    before, ended = set(psutil.Process().children()), []

    def end_workers(done, total):
        """One at the first result, and the other once it has gone on alone."""
        if len(ended) < 2 and done > 50 * len(ended):
            ended.append(next(e for e in psutil.Process().children() if e not in {*before, *ended} and is_worker(e)))
            os.kill(ended[-1].pid, signal.SIGKILL)

    with pytest.raises(StorageFailure, match="has no workers"):
        split.run(ACTING, ROWS, workers=2, batch=4, progress=end_workers)
    assert not any(each.is_running() for each in ended)
    assert 50 < split.run(ACTING, ROWS).duplicates < len(ROWS)
    plain.run(ACTING, ROWS)
    assert concluded(split) == concluded(plain)


def test_a_cluster_that_loses_a_worker_gives_the_same_summary(ledger, tmp_path, scheduler):
    with Client(scheduler, set_as_default=False) as client, Ledger(tmp_path / "plain") as plain:
        client.wait_for_workers(2)
        pids = list(client.run(os.getpid).values())

        def end_a_worker(done, total):
            if done and len(pids) == 2:
                os.kill(pids.pop(), signal.SIGKILL)

        summary = ledger.run(ACTING, ROWS, scheduler=scheduler, batch=4, progress=end_a_worker)
        assert (len(pids), told(ledger, summary)) == (1, told(plain, plain.run(ACTING, ROWS)))
        assert concluded(ledger) == concluded(plain)


def test_the_command_listens_on_loopback_and_ctrl_c_leaves_no_process(ledger, tmp_path):
    ledger.declare(machines := EXAMPLES / "machine-health" / "purpose.yaml")
    (file := tmp_path / "long.csv").write_text("timestamp,value\n" + "2026-03-02 00:00,1\n" * 20_000)
    arguments = ["run", machines, file, "--entity", "e", "--workers", "1", "--store", ledger.folder]
    pipes = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    # A job in the background ignores SIGINT, and its children inherit that.
    start = (
        "import runpy, signal\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "runpy.run_module('rightful', run_name='__main__')"
    )
    with subprocess.Popen([sys.executable, "-c", start, *arguments], **pipes) as command:
        while not ledger.session.journal().subjects("case/") and command.poll() is None:
            time.sleep(0.05)
        family = [driver := psutil.Process(command.pid), *driver.children(recursive=True)]
        hosts = {socket.laddr.ip for each in family for socket in each.net_connections()}
        os.killpg(command.pid, signal.SIGINT)
        assert command.stderr.read().strip() == "Interrupted. Run the same command again to resume."
    assert (len(family), hosts, command.returncode) == (2, {"127.0.0.1"}, 130)
    assert not any(each.is_running() for each in family)


def test_a_worker_refuses_a_copy_and_creates_no_store(ledger, tmp_path, scheduler, monkeypatch):
    ledger.declare(ACTING)
    ledger.close()
    shutil.copytree(ledger.folder, tmp_path / "copy")
    target = Target.of(ledger.session.journal())
    for seen in ("copy", "nothing"):
        monkeypatch.setattr(Target, "of", lambda _, seen=seen: replace(target, location=Location.of(tmp_path / seen)))
        with pytest.raises(BadInput, match="does not see this store"):
            ledger.run(ACTING, ROWS, scheduler=scheduler)
    assert not (tmp_path / "nothing").exists()
    assert not ledger.session.journal().subjects("case/")


def test_no_password_is_shown_even_when_a_task_fails(database, scheduler):
    with Ledger(database.replace("tester@", "tester:sesame@")) as ledger:
        ledger.declare(ACTING)
        with (
            Cluster(None, scheduler).open(ledger.session.journal()) as workers,
            pytest.raises(StorageFailure) as failed,
        ):
            parcels = [Parcel(0, pickle.dumps({0: "not a row"}))]
            workers.submit(None, partial(ingestion.commit_rows, purpose=ACTING.key, parcels=parcels, batch=1))
            while not workers.collect():
                pass
        task = Task.of(Target.of(ledger.session.journal()), do_nothing)
    with Client(scheduler, set_as_default=False) as client:
        logs = str([client.get_worker_logs(), client.get_scheduler_logs(), client.get_events()])
    assert "Compute Failed" in logs
    assert "sesame" not in f"{logs} {failed.value} {task!r}"


@pytest.mark.parametrize(
    ("call", "code"),
    [
        (lambda ledger: ledger.run(ACTING, ROWS, workers=0), "bad-workers"),
        (lambda ledger: ledger.run(ACTING, ROWS, workers=2, scheduler="tcp://127.0.0.1:1"), "conflicting-options"),
        (lambda ledger: ledger.run(ACTING, ROWS, entity_from_file=True), "no-entity"),
        (lambda ledger: ledger.run(ACTING, __file__, entity="e", entity_from_file=True), "conflicting-options"),
        (lambda ledger: ledger.validate("a.ttl", workers=2), "conflicting-options"),
        (lambda ledger: ledger.validate(engine="pyshacl", workers=2), "conflicting-options"),
        (lambda ledger: ledger.replay(workers=2), "no-store"),
    ],
)
def test_options_that_cannot_apply_are_refused_before_anything_is_written(ledger, call, code):
    with pytest.raises(BadInput) as refused:
        call(ledger)
    assert (refused.value.code, ledger.folder.exists()) == (code, False)


def test_what_if_takes_no_workers():
    done = rightful("replay", "--with", "purpose.yaml", "--workers", 2)
    assert (done.returncode, "Leave out --workers" in done.stderr) == (2, True)


def test_a_missing_extra_scheduler_or_worker_is_named(ledger, monkeypatch):
    ledger.declare(ACTING)
    monkeypatch.setattr(pool, "PATIENCE_SECONDS", 0)
    with dask_cluster(0) as address, pytest.raises(StorageFailure, match="has no workers"):
        ledger.replay(scheduler=address)
    monkeypatch.setattr(pool, "CONNECT_SECONDS", 0.2)
    with pytest.raises(StorageFailure, match="No Dask scheduler answers"):
        ledger.replay(scheduler=address)
    with pytest.raises(BadInput, match="tcp://HOST:8786"):
        ledger.replay(scheduler="127.0.0.1:port")
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(BadInput, match=r"pip install 'rightful\[dask\]'"):
        ledger.replay(workers=2)
