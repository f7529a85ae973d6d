"""The one walk over a cone, on small graphs in memory."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from rightful.ledger.command import Command, received_at
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View
from rightful.ledger.withdrawals import withdraw
from rightful.provenance.validity import ConeWalk, Expiry, Validity, expiry_after

NOW = datetime(2026, 1, 1, tzinfo=UTC)


def begin():
    return Transaction(View(), Command("test", "subject", {}, receipt=received_at(NOW)))


def resting_on(transaction, *grounds):
    return transaction.mint_properties("core:Thing", {"prov:wasDerivedFrom": tuple(ground.iri for ground in grounds)})


@pytest.mark.parametrize("seed", range(10))
def test_a_record_falls_exactly_if_it_or_one_of_its_grounds_does(seed):
    chance = random.Random(seed)
    transaction = begin()
    records = []
    expected = set()
    for _ in range(30):
        grounds = chance.sample(records, min(len(records), chance.randint(0, 2)))
        record = resting_on(transaction, *grounds)
        records.append(record)
        if chance.random() < 0.1:
            withdraw(transaction, record.iri, "Wrong.", NOW)
            expected.add(record.iri)
        if any(ground.iri in expected for ground in grounds):
            expected.add(record.iri)
    validity = Validity.on_subject(transaction.view, "subject")
    assert validity.fallen(records) == expected
    assert {record.iri for record in records if not validity.stands(record)} == expected


def test_an_ending_has_its_cause_and_reason():
    transaction = begin()
    ground = resting_on(transaction)
    conclusion = resting_on(transaction, ground)
    withdraw(transaction, ground.iri, "Wrong.", NOW)
    endings = Validity.on_subject(transaction.view, "subject").endings_in_cone(conclusion)
    assert [(iri, ending.cause, ending.reason) for iri, ending in endings.items()] == [
        (ground.iri, "withdrawn", "Wrong.")
    ]


def test_what_lies_behind_an_opaque_record_is_reported_against_it():
    transaction = begin()
    shared = resting_on(transaction)
    opaque = resting_on(transaction, shared)
    root = resting_on(transaction, opaque, shared)
    walk = ConeWalk(transaction.view, [root], is_opaque=lambda record: record == opaque)
    assert list(walk) == [(root, None), (opaque, None), (shared, None), (shared, opaque.iri)]


@pytest.mark.parametrize(("bound", "complete"), [(2, False), (3, True)])
def test_a_walk_is_complete_only_within_its_bound(bound, complete):
    transaction = begin()
    root = resting_on(transaction, *(resting_on(transaction) for _ in range(3)))
    walk = ConeWalk(transaction.view, [root], bound=bound)
    list(walk)
    assert walk.complete == complete


def test_a_lifetime_does_not_include_its_last_instant():
    hour = timedelta(hours=1)
    assert expiry_after(hour, since=NOW, now=NOW + hour) == Expiry(NOW + hour)
    assert expiry_after(hour, since=NOW, now=NOW + hour - timedelta(microseconds=1)) is None
