"""What an ingestion makes of rows that the store has already, and of batches that it has not committed yet."""

import pytest
from support import meaning, reasons, records
from support.fridges import HEAD, MASTER, about, fridges, load, rows

from rightful import Ledger
from rightful.algebra import service
from rightful.algebra.ingestion.batches import Ingestion
from rightful.algebra.ingestion.inputs import rows_of
from rightful.algebra.ingestion.intake import commit
from rightful.algebra.ingestion.lookalikes import NewNames
from rightful.algebra.perception import Perceiver
from rightful.cli.run import say_summary

SHAPES = """@prefix sh: <http://www.w3.org/ns/shacl#> . @prefix alg: <https://w3id.org/rightful/algebra#> .
@prefix core: <https://w3id.org/rightful/core#> .
"""
NO_FISH = "ex:Named sh:targetClass alg:Entity ; sh:property [ sh:path core:name ; sh:minLength 5 ] ."
NO_LINK_TO_FISH = "ex:Linked sh:targetClass alg:EntityLink ; sh:property [ sh:path alg:about ; sh:pattern 'dairy' ] ."


def limited(version):
    lookups = {"limit": "{ ?entity ex:maxTemp ?limit }"}
    return fridges(version=version, lookups=lookups, meaning=meaning("?value - ?limit"))


def test_skipped_rows_that_were_decided_on_a_retracted_load_are_counted(ledger, tmp_path, capsys):
    history = rows(("dairy", 9), ("fish", 9), ("fish", "warm"), ("dairy", 10))
    load(ledger, tmp_path)
    ledger.run(limited("1"), history[:3])
    load(ledger, tmp_path, MASTER.replace("maxTemp 2", "maxTemp 5"))
    assert ledger.run(limited("1"), history).outdated == 0

    ledger.retract("master@1", "The limit was a typing error")
    summary = ledger.run(limited("1"), history)
    assert (summary.duplicates, summary.outdated) == (4, 2)
    say_summary(summary)
    assert "2 of the rows in the store were decided on a load" in capsys.readouterr().out
    assert [ledger.run(limited("2"), history).outdated for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(
    ("entity_iri", "shape"), [(None, NO_FISH), ("ex:", NO_FISH), ("ex:", NO_LINK_TO_FISH)], ids=["name", "iri", "link"]
)
def test_batches_addressed_ahead_fare_as_those_committed_in_turn(tmp_path, entity_iri, shape):
    history = rows(("fish", 1), ("dairy", 2), ("fish", 3), ("dairy", 4), ("fish", 5))
    purpose = fridges(entity_iri, register=True)
    (tmp_path / "shapes.ttl").write_text(HEAD + SHAPES + shape)
    with Ledger(tmp_path / "plain") as plain, Ledger(tmp_path / "ahead") as ahead:
        for ledger in (plain, ahead):
            load(ledger, tmp_path)
            ledger.load(tmp_path / "shapes.ttl", shapes=True)
        assert plain.run(purpose, history, batch=2).refused == 3

        # This is what the driver of some workers does.
        batches = []
        perceiver = Perceiver(service.declare(ahead.session, purpose))
        ingestion = Ingestion(ahead.session, perceiver, deliver=batches.append, batch=2, registered=NewNames())
        ingestion.feed(rows_of(history, perceiver.columns, None))
        for batch in batches:
            commit(ahead.session.writer(), batch)
        for ledger in (plain, ahead):
            assert reasons(ledger, "Rejection") == ["breaks-shape"] * 3
            assert [signal.axes["x"] for signal in records(ledger, "Signal")] == [2, 4]
        if entity_iri:
            assert about(ahead) == ["dairy", "dairy"]
