"""Each release works on the committed store of format 1, and docs/format.md is enough to verify one."""

import lzma
import re
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import pyoxigraph as ox
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from formats.reader import Store
from support import ACT, purpose, reading

from rightful import Ledger
from rightful.core.resources import ONTOLOGY
from rightful.core.vocabulary import PREFIXES, expand

KEPT, PAGE = Path(__file__).parent / "1", Path(__file__).parents[2] / "docs" / "format.md"
ANCHOR = KEPT / "anchor.json"
# The planes are the ontology's own individuals. The others are parts of files, which are checked and not stored.
UNSTORED = "alg:Plane alg:ArrowFile alg:Registration alg:Setting con:Attestation con:CatalogueFile con:ProviderFile"
# Classes whose members are derived from the entries, and that no entry stores.
DERIVED = "core:Transaction core:Logic gate:JsonObject gate:JsonList gate:JsonNull gate:Redacted"
# Classes that were added after the store was written.
LATER = """
con:RedactedReceipt
core:ErasureNotice gate:Adoption gate:Closure gate:Confirmation gate:FactBlock gate:FailedLookup gate:Mark gate:Release
alg:CarryOver alg:CrossReference alg:EntityMerge alg:SourceTrust
alg:RowRetraction mem:Summary
gate:Narrowing gate:NarrowingMark gate:RevocationMark gate:ToolGrant gate:ToolRevocation
alg:Timer
con:NeedsProposal
mem:Recheck
alg:EntityIri alg:EntityLink alg:LoadLookup alg:Prefix
alg:ActionChoice alg:Component alg:Direction alg:FeaturePart alg:IntervalColumns
gate:Tally gate:ConversationMark
gate:Fulfilment gate:MeasuredResult gate:ObligationFinding
gate:Delegation gate:SubAgentReply
gate:Exposure gate:FreshStart gate:Return gate:SessionFact core:Load core:LoadListing core:LoadPart
"""
LEAVES = """
PREFIX owl: <http://www.w3.org/2002/07/owl#> PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
SELECT ?class { ?class a owl:Class FILTER(STRSTARTS(STR(?class), "https://w3id.org/rightful/"))
FILTER NOT EXISTS { ?child rdfs:subClassOf ?class } }"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "journal.sqlite").write_bytes(lzma.decompress((KEPT / "journal.sqlite.xz").read_bytes()))
    return tmp_path


def test_the_page_is_enough_to_verify_the_store_its_anchor_and_its_signatures(folder):
    store = Store(folder)
    store.hold_to(ANCHOR.read_text())
    assert len(store.signed) > 1
    for key, signature, message in store.signed:
        Ed25519PublicKey.from_public_bytes(bytes.fromhex(key)).verify(bytes.fromhex(signature), message)


@pytest.mark.parametrize(
    "change",
    [
        "DELETE FROM entries WHERE position = 3",
        "UPDATE entries SET body = (SELECT body FROM entries WHERE position = 2) WHERE position = 3",
        "UPDATE entries SET body = x'' WHERE position = 3",
        "UPDATE entries SET result_digest = command_digest WHERE position = 3",
        "DELETE FROM live WHERE slot = 'approver'",
    ],
)
def test_that_verifier_notices_a_change(folder, change):
    with closing(sqlite3.connect(folder / "journal.sqlite")) as db:
        db.executescript(f"DROP TRIGGER entries_no_update; DROP TRIGGER entries_no_delete; {change}")
    with pytest.raises(AssertionError):
        Store(folder)


def test_the_page_has_the_tables_and_prefixes_of_a_new_store(ledger):
    page = PAGE.read_text("utf-8")
    ledger.approvals.enrol("lead")
    with closing(sqlite3.connect(ledger.folder / "journal.sqlite")) as db:
        for (table,) in db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall():
            columns = ", ".join(f"`{name}`" for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", [table]))
            assert f"| `{table}` | {columns} |" in page
    assert {*PREFIXES} <= {*re.findall(r"`(\w+)`", page.partition("| Prefix |")[2].partition("\n\n")[0])}


def test_it_holds_every_class_and_nothing_private(folder):
    store, ontology = Store(folder), ox.Store()
    for file in ONTOLOGY.glob("*.ttl"):
        ontology.load(path=file)
    leaves = {row["class"].value for row in ontology.query(LEAVES)}
    assert leaves - {*map(expand, store.records.values())} == {*map(expand, f"{UNSTORED} {DERIVED} {LATER}".split())}
    assert not [text for text in store.texts if re.search(rb"PRIVATE KEY|/(tmp|home|Users|root)/", text)]


def test_it_verifies_replays_validates_and_answers(folder):
    store = Store(folder)
    with Ledger(folder) as ledger:
        verified, replayed = ledger.verify(anchor=ANCHOR), ledger.replay()
        assert (verified.findings, verified.entries) == ([], len(store.entries))
        erasures = {iri.split(":")[2][:32] for iri, type in store.records.items() if type == "core:Erasure"}
        assert {each.run for each in replayed.findings} == erasures  # A replay reports each loss, and nothing else.
        assert replayed.lost < len(store.entries) / 10
        assert ledger.validate().conforms
        calls = Counter((each["tool"], each["outcome"]) for each in ledger.query("calls"))
        assert calls == {("drop", "deny"): 1, ("look", "allow"): 1, ("pay", "allow"): 2}  # As counter.py makes them.
        for iri in {type: iri for iri, type in store.records.items()}.values():
            assert ledger.why(iri).lines()


def test_it_goes_on_from_where_it_was(folder, tmp_path_factory):
    before, policy = Store(folder), tmp_path_factory.mktemp("policy") / "gate.yaml"
    policy.write_text("tools: {pay: {mode: allow, once: true}}")
    with Ledger(folder) as ledger:
        assert "It was attempted" in str(ledger.gate(policy).decide("pay", {}))
        assert ledger.gate(policy).decide("pay", {"invoice": 2}).attempt
        assert ledger.memory("reviewer").claim("cache", "static", "It is off", revises="c5").ok
        ledger.run(purpose(actions={"warn": ACT}, policy={"advisory": True}), [reading(5, 2)], entity="press-1")
        assert ledger.verify(anchor=ANCHOR).ok
    after = Store(folder)
    after.hold_to(ANCHOR.read_text())
    added = Counter(after.records.values()) - Counter(before.records.values())
    assert [added[each] for each in ("gate:Attempt", "mem:Belief", "alg:Signal", "alg:Purpose")] == [1, 1, 1, 0]
