"""What rested on an erased ground can still be listed, explained and bundled."""

import json
from types import SimpleNamespace

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from support import ACT, purpose, records
from support.remembering import actor

from rightful import BadInput, Erased, Ledger
from rightful.core.iris import Iri
from rightful.provenance.bundles import file as bundles
from rightful.provenance.bundles.form import FORM

POLICY = """
evidence:
  reading: {from: read, key: fridge}
tools:
  read: allow
  pay: {mode: allow, rules: {known: {ask: 'ASK { ?payee ex:iban ?arg_iban }'}}}
"""
READING = {"time": "call.time", "entity": {"from": "fridge", "register": True}, "fields": {"value": "number"}}
COLD = purpose(events={"reading": READING}, actions={"alert": ACT})
REASON = 'Request "7";core:erased <urn:x>'


@pytest.fixture(scope="module")
def erased(tmp_path_factory):
    """A call on an erased load, and an action and a belief on a result in an erased conversation."""
    folder = tmp_path_factory.mktemp("erased")
    (folder / "gate.yaml").write_text(POLICY)
    (folder / "payees.ttl").write_text('@prefix ex: <https://example.org/ns#> . ex:quagga ex:iban "DE02" .')
    with Ledger(folder / "store") as ledger:
        ledger.load(folder / "payees.ttl")
        gate = ledger.gate(folder / "gate.yaml")
        with gate.conversation("kept"):
            call = gate.decide("pay", {"iban": "DE02"})
            gate.observe(call, "paid")
        with gate.conversation("gone"):
            read = gate.decide("read", {"fridge": "dairy"})
            gate.observe(read, {"fridge": "dairy", "value": 9})
        action = ledger.run(COLD, tool="read").latest_action
        (load,) = records(ledger, "Load")
        (fact,) = records(ledger, "Fact")
        memory = actor(ledger, "reviewer")
        assert memory.claim("fridge", "dairy", "It is warm", grounds=[fact.iri], id="warm").ok
        before = {ground.iri: ledger.impact(ground.iri) for ground in (load, fact)}
        ledger.approvals.enrol("officer", ["eraser"])
        erasures = {
            ground.iri: ledger.erase(name, REASON, confirm=True, by="officer").id
            for ground, name in [(load, "load/payees"), (fact, "gate/gone")]
        }
        ledger.anchor(folder / "anchor.json")
        yield SimpleNamespace(
            ledger=ledger,
            anchor=folder / "anchor.json",
            before=before,
            erasures=erasures,
            uncited=read.id,
            call=(Iri(call.id), load.iri),
            action=(action, fact.iri),
            belief=(memory.record("warm").iri, fact.iri),
        )


@pytest.mark.parametrize("kind", ["call", "action", "belief"])
@pytest.mark.parametrize("chain", [False, True])
def test_a_bundle_has_the_erasure_in_the_place_of_the_ground(erased, kind, chain, tmp_path):
    decision, ground = getattr(erased, kind)
    erased.ledger.bundle(decision, tmp_path / "bundle.json", chain=chain)
    bundle = Ledger.verify_bundle(tmp_path / "bundle.json", anchor=erased.anchor if chain else None)
    assert (bundle.ok, bundle.anchored) == (True, chain)
    assert bundle.retracted == [f"{ground.short}: erased: {REASON}"]
    assert any(signature.startswith("erase by officer") for signature in bundle.signatures)
    assert any("erased are missing" in line for line in bundle.unproved)
    assert ground.transaction not in bundle.records
    assert b"quagga" not in (tmp_path / "bundle.json").read_bytes()


def test_an_erasure_excuses_only_the_grounds_that_it_names(erased, tmp_path):
    decision, ground = erased.call
    erased.ledger.bundle(decision, tmp_path / "bundle.json")
    text = (tmp_path / "bundle.json").read_text()
    fields = json.loads(text.replace(f"core:erased <{ground}>", f"core:erased <{ground}0>"))
    resigned = bundles.seal({key: fields[key] for key in FORM}, Ed25519PrivateKey.generate())
    with pytest.raises(BadInput, match=f"it lacks {ground.short}"):
        bundles.read(resigned, "It")


@pytest.mark.parametrize("kind", ["call", "action"])
def test_impact_lists_what_it_did_before_the_erasure(erased, kind):
    decision, ground = getattr(erased, kind)
    before = erased.before[ground]
    for typed in (ground, ground.short, f"{ground.transaction[:8]}/{ground.kind.lower()}", ground.transaction[:8]):
        after = erased.ledger.impact(typed)
        assert (after.record, after.withdrawal) == (ground, erased.erasures[ground])
        assert (after.calls, after.actions, after.beliefs) == (before.calls, before.actions, before.beliefs)
    assert decision in [found.id for found in (*after.calls, *after.actions)]


def test_what_cannot_be_traced_is_refused_with_the_way_on(erased):
    with pytest.raises(Erased, match=r"(?s)erased by officer.*query on-withdrawn"):
        erased.ledger.impact(erased.uncited)
    _, fact = erased.action
    with pytest.raises(Erased, match=f"still cited: {fact.short}"):
        erased.ledger.impact(f"{fact.transaction}/Outcome1")
    with pytest.raises(BadInput, match="No load named 'payees' is in the store"):
        erased.ledger.impact("payees@1")


def test_the_library_counts_an_erasure_as_a_withdrawal(erased):
    rows = erased.ledger.query("on-withdrawn")
    assert {(row["id"], row["ground"]) for row in rows} == {erased.call, erased.action}
    assert [(row["by"], row["reason"]) for row in rows] == [("officer", f"erased: {REASON}")] * 2
    for (decision, ground), kind in [(erased.call, "Load"), (erased.action, "Fact")]:
        marked = [row for row in erased.ledger.query("why", {"record": decision}) if row["withdrawn"]]
        assert [(row["id"], row["kind"], row["withdrawn"]) for row in marked] == [(ground, kind, f"erased: {REASON}")]
    rows = erased.ledger.query("needs-review", {"branch": "reviewer"})
    assert [(row["record"], row["ground"], row["how"]) for row in rows] == [(*erased.belief, "erased")]
