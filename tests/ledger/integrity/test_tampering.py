"""A seeded share of tests/campaigns/damaged_stores.py, and the forgeries that only an anchor shows."""

import json
import random

import pytest
from support.tampering import victims

from rightful import BadInput, Ledger


@pytest.fixture(scope="module")
def stores(tmp_path_factory, postgres):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.getbasetemp() / "data"))
        return victims(tmp_path_factory.mktemp("victims"), postgres)


@pytest.mark.parametrize(("name", "tries"), [("one", 20), ("several", 20), ("postgresql", 8)])
def test_a_changed_row_is_found_or_changes_no_answer(stores, name, tries):
    changes = [each for each in stores[name].changes() if "ALTER" not in each[0]]
    assert stores[name].try_changes(random.Random(name).sample(changes, tries))["found"]


def test_a_flipped_bit_is_found_or_changes_no_answer(stores):
    assert stores["one"].try_flips(range(20))["found"]


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        # The hash is the same, but the event would be taken a second time.
        (
            "UPDATE entries SET command_key = unhex(hex(command_key) || hex(reads)), reads = x'' WHERE position = 3",
            "Entry 3",
        ),
        (
            "UPDATE entries SET version = 9 WHERE position = 2; UPDATE entries SET body = x'00' WHERE position = 4",
            "Entry 2",
        ),
        (
            "INSERT INTO entries SELECT 0, 0, 0, hash, zeroblob(16), subject, 99, reads, NULL, hash, hash, body "
            "FROM entries WHERE position = 3",
            "are in the chain",
        ),
        ("DELETE FROM entries WHERE position = (SELECT max(position) FROM entries)", "of stream 0 was removed"),
        ("UPDATE entries SET position = -4 WHERE position = 4; UPDATE entries SET position = 4 WHERE position = 5;"
         "UPDATE entries SET position = 5 WHERE position = -4", "Entry 4"),
        ("ALTER TABLE live RENAME grp TO other", "definition of `live`"),
        ("CREATE TRIGGER quiet BEFORE INSERT ON live BEGIN SELECT RAISE(IGNORE); END", "definition of `quiet`"),
        ("UPDATE live SET record = CAST(x'ff' AS TEXT)", "cannot be read"),
        ("DROP TABLE grounds", "cannot be read"),
    ],
)  # fmt: skip
def test_damage_that_no_hash_shows_is_named(stores, sql, words):
    with stores["one"].damaged(sql) as store, Ledger(store) as ledger:
        assert any(words in str(each) for each in ledger.verify(anchor=stores["one"].anchor).findings)


def rewritten(entries):
    return [e._replace(body=e.body._replace(turtle=e.body.turtle.replace("loose wire", "whim"))) for e in entries]


def interleaved(entries):
    """Two entries of different streams change places, and neither is a head."""
    runs = [(e.stream, e.header.subject) for e in entries]
    at = next(n for n in range(len(runs) - 4, 0, -1) if runs[n][0] != runs[n + 1][0] and entries[n].header.version > 1)
    return [*entries[:at], entries[at + 1], entries[at], *entries[at + 2 :]]


@pytest.mark.parametrize(
    ("name", "forge", "words"),
    [
        ("one", lambda entries: entries[:-1], "stream 0 was cut"),
        ("one", rewritten, "stream 0 was rewritten"),
        ("several", interleaved, "were reordered"),
        ("several", lambda entries: [e for e in entries if e.stream == entries[0].stream], "was removed"),
        ("postgresql", rewritten, "was rewritten"),
    ],
)
def test_only_an_anchor_shows_a_consistent_forgery(stores, name, forge, words):
    with Ledger(stores[name].forged(forge(stores[name].entries))) as ledger:
        alone = ledger.verify()
        assert alone.ok and "takes --anchor" in alone.unproved[0]
        assert any(words in each.problem for each in ledger.verify(anchor=stores[name].anchor).findings)


def test_a_changed_or_foreign_anchor_is_refused(stores, tmp_path):
    victim, file = stores["one"], tmp_path / "anchor.json"
    fields = json.loads(victim.anchor.read_text())
    with Ledger(victim.store) as ledger:
        for text in [*(json.dumps(fields | {k: v}) for k in fields for v in ("00", None, {})), "[]", " " * 2**21]:
            file.write_text(text)
            with pytest.raises(BadInput):
                ledger.verify(anchor=file)
        with pytest.raises(BadInput, match="another key"):
            ledger.verify(anchor=victim.anchor, signer="00" * 32)
        for no_key in ("lead", "", fields["public_key"][:8]):
            with pytest.raises(BadInput, match="not a public key"):
                ledger.verify(anchor=victim.anchor, signer=no_key)
        assert "another store" in ledger.verify(anchor=stores["several"].anchor).findings[0].problem
