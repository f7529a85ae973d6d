"""A field is stored under the user's own property, once for each row."""

import pytest
from rdflib import Graph, URIRef
from support import meaning, records
from support.fridges import EX, HEAD, fridges, is_same, rows

from rightful import BadInput

PREFIXES = {"ex": EX}
MAPPED = {"value": {"type": "number", "property": "ex:temperature"}}


def mapped(fields=MAPPED, **sections):
    return fridges(None, register=True, fields=fields, prefixes=PREFIXES, **sections)


def test_a_total_counts_each_admitted_row_once(ledger):
    evidence = {
        "high": {"of": "reading", "admit": "?value > 5"},
        "sample": {"of": "reading", "admit": "?value > -100"},
        "other": {"of": "reading", "admit": "?value > -100"},
    }
    values = [1.5, 7, -999, 2.25, 9]
    ledger.run(mapped(evidence=evidence), rows(*(("dairy", value) for value in values)))
    (row,) = ledger.query(f"SELECT (SUM(?t) AS ?total) (COUNT(*) AS ?rows) {{ ?item <{EX}temperature> ?t }}")
    assert (row["total"], row["rows"]) == (sum(value for value in values if value > -100), 4)
    exported = Graph().parse(data=ledger.export())
    assert sorted(value.toPython() for value in exported.objects(None, URIRef(EX + "temperature"))) == [1.5, 2.25, 7, 9]
    assert ledger.validate().conforms
    assert ledger.replay().ok


def test_the_property_is_stored_and_patterns_go_on_working_after_a_restart(ledger):
    with_pattern = mapped(
        meaning=meaning(when="{ ?item field:value ?any FILTER(?any > 0) }"), claims={"c": {"of": "sample", "last": 3}}
    )
    ledger.run(with_pattern, rows(("dairy", 1)))
    ledger.close()
    assert ledger.run(with_pattern, rows(("dairy", 2), start=1)).actions == {"alert": 1}
    assert [item[EX + "temperature"] for item in records(ledger, "Evidence")] == [1, 2]


def test_the_users_shapes_see_it_and_bind_a_what_if_too(ledger, tmp_path):
    shape = "ex:Plausible sh:targetSubjectsOf ex:temperature ; sh:path ex:temperature ; sh:maxInclusive 40 ."
    (tmp_path / "shapes.ttl").write_text(f"{HEAD} @prefix sh: <http://www.w3.org/ns/shacl#> . {shape}")
    ledger.load(tmp_path / "shapes.ttl", shapes=True)
    summary = ledger.run(mapped(), rows(("dairy", 40), ("dairy", 41)))
    assert (summary.actions, [rejection.reason for rejection in summary.rejections]) == ({"alert": 1}, ["breaks-shape"])
    assert is_same(ledger.what_if(mapped()))


def test_text_stays_text(ledger):
    text = '" . <urn:a> <urn:b> "c'
    fields = {"value": "number", "fridge": {"type": "text", "property": "ex:name"}}
    ledger.run(mapped(fields), rows((text, 1)))
    assert [item[EX + "name"] for item in records(ledger, "Evidence")] == [text]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("xe:temperature", "unknown prefix xe"),
        ("temperature", "neither a prefixed name"),
        ("ex:a b", "not a valid IRI"),
        ("prov:wasDerivedFrom", "how records are kept"),
        ("rdf:type", "how records are kept"),
        ("<alg:trust>", "how records are kept"),
        ("ex:other", "other has that property too"),
    ],
)
def test_a_property_that_could_not_be_stored_is_refused(ledger, name, words):
    fields = {"other": {"type": "number", "property": "ex:other"}, "value": {"type": "number", "property": name}}
    with pytest.raises(BadInput, match=f"at events.reading.fields.value.property: .*{words}"):
        ledger.declare(mapped(fields))


def test_a_property_that_would_be_counted_twice_or_never_is_refused(ledger):
    events = {"reading": {"time": "at", "fields": MAPPED}}
    with pytest.raises(BadInput, match="count them twice"):
        mapped(events=events | {"pair": {"sequence": ["reading", "reading"], "within": "1h", "fields": MAPPED}})
    with pytest.raises(BadInput, match="no type of evidence takes"):
        ledger.declare(mapped(MAPPED | {"other": "number"}, evidence={"sample": {"of": "reading", "fields": "other"}}))
