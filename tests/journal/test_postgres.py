"""What only a server with many writers can do, and do wrong."""

import threading
from contextlib import closing, suppress
from io import BytesIO

import psycopg
import pytest
from support import ACT, conclusions, purpose, readings, records
from support.partial_index import InMemory, quiet
from support.postgres import Relay
from support.remembering import actor, revise
from typer.testing import CliRunner

from rightful import BadInput, Ledger, StorageFailure
from rightful.cli import app
from rightful.journal import postgres as engine
from rightful.ledger.index.embedded import EmbeddedIndex
from rightful.ledger.index.reads import Read
from rightful.web.browsing.dossier import Dossier

NAMES = "SELECT ?name { [] a <https://w3id.org/rightful/algebra#Entity> ; <https://w3id.org/rightful/core#name> ?name }"


def test_a_slow_commit_holds_up_no_other_subject_and_the_index_does_not_skip_it(database):
    with Ledger(database) as slow, Ledger(database) as quick, closing(EmbeddedIndex(quick.folder)) as index:

        def indexed():
            return sorted(row[0].value for row in index.current(quick.session.journal(), lambda *_: None).query(NAMES))

        partial = InMemory(quick.folder)

        def read():
            store = partial.current(quick.session.journal(), (Read("alg:Entity"), Read("alg:Action")), quiet)
            return sorted(row[0].value for row in store.query(NAMES))

        with slow.session.journal(create=True).writing():
            slow.register("late")
            quick.register("early")
            assert indexed() == read() == ["early"]
        assert [each["core:name"] for each in records(quick, "Entity")] == ["late", "early"]
        assert indexed() == read() == ["early", "late"]
        assert list(quick.session.journal().cut()) in ([0, 1], [1, 0])
        assert quick.verify().ok


def test_a_page_shows_a_retraction_that_commits_late(database):
    with Ledger(database) as slow, Ledger(database) as quick:
        quick.run(purpose(), readings(1), entity="e")
        # A row's own retraction makes other writers wait, so none could overtake it.
        (evidence,), (signal,) = records(quick, "Evidence"), records(quick, "Signal")
        with slow.session.journal().writing():
            slow.retract(evidence.iri, "Wrong")
            quick.register("early")
            quick.run(purpose(), readings(1), entity="other")
            quick.retract(records(quick, "Evidence")[-1].iri, "Wrong too")
            assert not Dossier(quick, signal.iri).withdrawn
        assert list(Dossier(quick, signal.iri).withdrawn) == [evidence.iri]


def test_an_export_counts_entries_and_not_positions(database):
    with Ledger(database) as ledger:
        with suppress(ZeroDivisionError), ledger.session.journal(create=True).writing():
            ledger.register("undone")
            raise ZeroDivisionError
        for name in ("first", "second"):
            ledger.register(name)
        assert ledger.export(BytesIO()).selected == 2
        assert '"first"' in (text := ledger.export(limit=1)) and '"second"' not in text


def test_a_stream_is_reused_once_its_writer_has_gone(database):
    for name in "abcdef":
        with Ledger(database) as ledger:
            ledger.register(name)
            streams = len(ledger.session.journal().cut())
    assert streams < 3  # The server takes a moment to notice that a connection has closed.


def test_a_deadlock_is_decided_again(database):
    both, failures = threading.Barrier(2), []

    def cross(first, second):
        with Ledger(database) as ledger:
            journal, waited = ledger.session.journal(), []
            append = journal.append

            def holding_first(**given):
                with journal.writing():
                    journal.hold([first], [first.key])
                    waited.append(waited or both.wait(5))
                    journal.hold([second], [second.key])
                    return append(**given)

            journal.append = holding_first
            ledger.register(f"after {first.key}")
            failures.append(len(waited) - 1)

    with Ledger(database) as ledger:
        ledger.register("a")
        ledger.register("b")
        pair = ledger.session.journal().subjects("")[:2]
        threads = [threading.Thread(target=cross, args=each) for each in (pair, pair[::-1])]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
        assert len(failures) == 2 and sum(failures) >= 1  # The loser may be back in time to deadlock again.
        assert len(records(ledger, "Entity")) == 4


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_lost_commit_or_a_lost_answer_gives_one_attempt(postgres, database, tmp_path, when):
    (tmp_path / "gate.yaml").write_text("tools: {pay: {mode: allow, once: true}}")
    with (
        closing(Relay(postgres.port)) as relay,
        Ledger(database.replace(str(postgres.port), str(relay.port))) as ledger,
    ):
        gate = ledger.gate(tmp_path / "gate.yaml", create=True)
        relay.lose = when
        verdict = gate.decide("pay", {})
        assert relay.lose is None
        assert [each.iri for each in records(ledger, "Attempt")] == [verdict.attempt]
        assert gate.decide("pay", {}).outcome == "deny"
        assert ledger.verify().ok


def test_a_crash_in_mid_run_is_a_clear_error_and_running_again_converges(postgres, database, ledger, monkeypatch):
    rows, acting = readings(*range(-5, 25)), purpose(actions={"go": ACT})
    monkeypatch.setattr(engine, "SETTLE_SECONDS", 0.1)

    def crashing():
        yield from rows[:17]
        postgres.crash()
        yield from rows[17:]

    with Ledger(database) as shared:
        try:
            with pytest.raises(StorageFailure, match=r"postgresql://127\.0\.0\.1:\d+/store\d+ failed"):
                shared.run(acting, crashing(), entity="e", batch=5)
        finally:
            postgres.start()
        assert shared.run(acting, rows, entity="e").duplicates == 15
        ledger.run(acting, rows, entity="e")
        assert conclusions(shared) == conclusions(ledger)
        assert shared.verify().ok


def test_a_store_is_copied_there_and_back_with_its_streams_and_keys(database, ledger, tmp_path):
    ledger.approvals.enrol("lead")
    ledger.run(purpose(), readings(1, 2), entity="e")
    assert ledger.copy(database).entries == ledger.session.journal().cut().size
    with Ledger(database) as first, Ledger(database) as second, Ledger(tmp_path / "back") as back:
        first.run(purpose(), readings(1, 2, 3), entity="e")
        with pytest.raises(ZeroDivisionError), first.session.journal().writing():
            first.register("leaves a gap")
            raise ZeroDivisionError
        with first.session.journal().reading():  # This keeps one connection busy, so the other writer has another.
            second.run(purpose(), readings(4), entity="f")
        anchor = first.anchor(tmp_path / "anchor.json", by="lead")
        assert len(anchor.streams) == 2
        first.copy(back.folder)
        assert back.export() == first.export()
        back.run(purpose(), readings(4, 5), entity="f")
        assert back.verify(anchor=tmp_path / "anchor.json", signer=anchor.public_key).ok and back.replay().ok
        assert (
            len(back.query("SELECT * { ?e a alg:Evidence }")) == len(first.query("SELECT * { ?e a alg:Evidence }")) + 1
        )
        assert back.anchor(by="lead").public_key == anchor.public_key
        with pytest.raises(BadInput, match="has entries already"):
            back.copy(database)


@pytest.mark.parametrize(
    "address", ["tester:hunter2@{}/none", "{}/none?password=hunter2", "tester:a@hunter2@{}/none", "u:hunter2%@{}/none"]
)
def test_no_message_shows_the_password(postgres, address):
    with pytest.raises((BadInput, StorageFailure)) as raised:
        Ledger("postgresql://" + address.format(f"127.0.0.1:{postgres.port}")).verify()
    assert "hunter2" not in f"{raised.value} {raised.value.fields}"


def test_no_printed_command_holds_the_password(database, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gate.yaml").write_text("tools: {look: allow}")
    secret = database.replace("tester@", "tester:hunter2@") + "&pass%77ord=hunter2&sslpassword=hunter2"
    CliRunner().invoke(app, ["init", "machine-health", "."])
    (tmp_path / "few.csv").write_text("".join((tmp_path / "readings.csv").read_text().splitlines(True)[:3]))
    for command in ("demo sales-support", "run purpose.yaml few.csv --entity e", "gate hook-settings gate.yaml"):
        said = CliRunner().invoke(app, [*command.split(), "--store", secret]).output
        assert f"--store '{database}'" in said and "hunter2" not in said


@pytest.mark.parametrize("address", ["mysql://127.0.0.1/x", "jdbc:postgresql://127.0.0.1/x", "dbname=x password=y"])
def test_another_kind_of_address_does_not_become_a_folder(address):
    with pytest.raises(BadInput, match="postgresql://"):
        Ledger(address)


def test_a_store_without_the_index_of_due_times_gets_it_from_its_owner_and_opens_for_others(database):
    def definitions():
        return owner.execute("SELECT indexdef FROM pg_indexes WHERE indexname = 'live_due'").fetchall()

    def open_as(address):
        with Ledger(address) as ledger:
            assert ledger.next_due() is None

    with Ledger(database) as ledger:
        ledger.register("a")
    with psycopg.connect(database, autocommit=True) as owner:
        (of_a_new_store,) = definitions()
        owner.execute("DROP INDEX rightful.live_due")
        owner.execute("CREATE ROLE no_owner LOGIN IN ROLE pg_read_all_data, pg_write_all_data")
        open_as(database.replace("tester@", "no_owner@"))
        with owner.transaction():
            owner.execute("LOCK rightful.live IN ROW EXCLUSIVE MODE")
            open_as(database)
        assert definitions() == []
        open_as(database)
        assert definitions() == [of_a_new_store]


def test_a_branchs_keys_and_withdrawals_are_listed_through_their_index(database):
    with Ledger(database) as ledger:
        memory = actor(ledger)
        old = memory.fork("old")
        revise(memory, "c2", "c1", "o1")
        assert memory.resume().needs_review == []
        ledger.retract(memory.record("o1").iri, "Wrong build")
        assert [[belief.id for belief in branch.beliefs()] for branch in (memory, old)] == [["c2"], ["c1"]]
        assert [belief.id for belief in memory.resume().needs_review] == ["c2"]
        engine = ledger.session.journal().engine
        with engine.reading():
            engine.rows("SET LOCAL enable_seqscan = off")
            plan = engine.rows(f"EXPLAIN {engine.dialect.groups_starting}", 1, "withdrawn/", "withdrawn0")
        assert "live_listable" in str(plan)
