import shutil

import pytest
from support.remembering import actor, revise

from rightful import Ledger
from rightful.core.errors import BadInput
from rightful.memory.service import search


@pytest.fixture
def memory(ledger):
    return actor(ledger)


def found(memory, text, **options):
    return [(hit.claim.id, hit.application) for hit in memory.search(text, **options).hits]


def test_old_words_lead_to_the_current_claim_and_withdrawal_decides_whether_it_applies(memory):
    assert found(memory, "FRESH caches") == [("c1", "in-use")]
    revise(memory, "c2", "c1", "o1")
    memory.retire("o1", "Wrong build")
    assert (found(memory, "fresh"), found(memory, "fresh milk")) == ([("c2", "needs-review")], [])


def test_a_match_in_another_scope_does_not_apply_and_brings_the_claim_that_does(memory):
    memory.claim("cache", "updates", "It lags", id="u1")
    assert found(memory, "fresh", scope="updates") == [("u1", "in-use"), ("c1", "other-scope")]


def test_a_branch_finds_only_its_own_history(ledger, memory):
    fork = memory.fork("load")
    memory.claim("cache", "static", "It is mouldy", revises="c1", id="c2")
    fork.claim("disk", "static", "It is full", id="d1")
    actor(ledger, "writer").claim("disk", "static", "It is mouldy and full")
    assert [found(fork, word) for word in ("fresh", "mouldy", "full")] == [[("c1", "in-use")], [], [("d1", "in-use")]]
    assert [found(memory, word) for word in ("mouldy", "full")] == [[("c2", "in-use")], []]


@pytest.mark.parametrize("text", ["fresh OR x", "fre*", 'x" OR "fresh', "text:fresh", "NEAR(fresh is)", "fresh NOT x"])
def test_nothing_is_read_as_query_syntax(memory, text):
    assert found(memory, text) == []


def test_punctuation_is_ignored_and_a_search_needs_a_word(memory):
    assert found(memory, '-"(fresh\0 ^ \ud800') == [("c1", "in-use")]
    for text in ("", '" *', " ".join(map(str, range(33)))):
        with pytest.raises(BadInput, match="1 to 32 words"):
            memory.search(text)


def test_topics_come_before_texts_and_a_bound_is_reported(memory, monkeypatch):
    memory.claim("disk", "static", "It holds the cache", id="d1")
    assert found(memory, "cache") == [("c1", "in-use"), ("d1", "in-use")]
    assert [memory.search("cache", limit=n).complete for n in (1, 2)] == [False, True]
    monkeypatch.setattr(search, "MAX_MATCHES", 1)
    assert not memory.search("cache").complete


def test_the_index_is_made_on_demand_and_again_when_it_is_lost_damaged_or_another_stores(ledger, memory, tmp_path):
    index = ledger.folder / "search.sqlite"
    assert not index.exists()
    with Ledger(tmp_path / "other") as other:
        actor(other, "writer").search("fresh")
    for harm in (
        lambda: shutil.copy(other.folder / index.name, index),
        index.unlink,
        lambda: index.write_bytes(b"x" * 9000),
    ):
        harm()
        assert found(memory, "fresh") == [("c1", "in-use")]
