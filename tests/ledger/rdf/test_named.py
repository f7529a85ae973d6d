"""A parameter that names nothing is refused, so that no rows never stands for a typing error."""

import pytest
from support.archive import archive
from support.damage import kiln

from rightful import Ledger
from rightful.core.errors import BadInput


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("named")
    archive(folder)
    kiln(folder)
    (folder / "policy.yaml").write_text("tools: {look: allow, never-called: deny, 'mail.*': ask}")
    with Ledger(folder / "store") as ledger:
        ledger.gate(folder / "policy.yaml", conversation="desk-1").decide("look", {})
        yield ledger


def ask(store, kind, value):
    return store.query(f"# $it ({kind}): anything\nSELECT $it {{}}", {"it": value})


@pytest.mark.parametrize(
    ("kind", "right", "wrong"),
    [
        ("branch", "reviewer/early", "reviewer/eraly"),
        ("conversation", "desk-1", "desk-2"),
        ("entity", "kiln-1", "kiln-11"),
        ("purpose", "kiln", "klin"),
        ("tool", "look", "loko"),
        ("tool", "never-called", "never_called"),
        ("tool", "mail.*", "mail*"),
    ],
)
def test_a_name_is_taken_and_a_misspelling_is_refused_with_it(store, kind, right, wrong):
    assert ask(store, kind, right) == [{"it": right}]
    with pytest.raises(BadInput) as refusal:
        ask(store, kind, wrong)
    assert refusal.value.code == f"unknown-{kind}"
    assert refusal.value.message == f"$it: the store has no {kind} {wrong!r}. Did you mean {right!r}?"


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("needs-review", {"branch": "reviwer"}),
        ("beliefs", {"branch": ""}),
        ("revisions", {"topic": "nothing"}),
        ("grade", {"conversation": "nothing"}),
        ("tool-calls", {"conversation": "nothing"}),
        ("calls", {"conversation": "nothing"}),
        ("pins", {"contract": "abcdef"}),
        ("why", {"record": f"urn:rightful:{'0' * 32}/Action1"}),
        ("inputs", {"record": "alg:Acton"}),
    ],
)
def test_the_library_refuses_in_every_form_of_result(store, name, params):
    for run in (store.query, store.results):
        with pytest.raises(BadInput, match="the store has no"):
            run(name, params)


def test_a_record_of_another_kind_is_no_call_and_a_sound_branch_has_no_rows(store):
    with pytest.raises(BadInput, match="no call"):
        store.query("clauses", {"call": store.actions()[0].iri})
    assert store.query("needs-review", {"branch": "reviewer/load"}) == []
    assert ask(store, "branch", "reviewer") == [{"it": "reviewer"}]


def test_a_mistake_keeps_its_place_when_binding_rewrites_the_text(store):
    text = "# $n (number) = 1: a number\nSELECT $n {\n FILTER (BOUND(\n$n\n))\n FILTER ($n > 1) ?a ! ?b ?c }"
    with pytest.raises(BadInput) as refusal:
        store.query(text)
    assert refusal.value.fields == {"line": 6, "column": 23}
