"""The reasoner takes every spelling that XML Schema 1.1 allows, and no other."""

import random

import pyoxigraph as ox
import pytest

from rightful.core.vocabulary import KNOWN_PREFIXES, OWL, RDF, XSD
from rightful.graph.reasoning.lexical_forms import is_lexical_form
from rightful.graph.reasoning.reasoner import reason

NOON = "T12:00:00"
SPELLINGS = {
    XSD + "dateTime": (
        ["2026-01-01T00:00:00.1234567Z", "2026-01-01T24:00:00Z", f"12026-01-01{NOON}-14:00", f"-0004-02-29{NOON}"],
        ["2026-01-01T24:00:01", f"2026-02-29{NOON}", f"2026-1-1{NOON}", f"2026-01-01{NOON}+14:01", "2026-01-01"],
    ),
    XSD + "dateTimeStamp": (["2026-01-01T24:00:00.000Z"], [f"2026-01-01{NOON}"]),
    XSD + "date": (["0000-02-29", "-0044-03-15Z", "10000-02-29+02:00"], ["1900-02-29", "02026-01-01"]),
    XSD + "time": (["24:00:00", "23:59:59.999999999Z"], ["23:59:60", "12:00"]),
    XSD + "gYear": (["2026Z", "-0001", "12026+02:00"], ["26"]),
    XSD + "gYearMonth": (["2026-01Z", "-0001-12"], ["2026-13"]),
    XSD + "gMonth": (["--12", "--01Z"], ["12"]),
    XSD + "gMonthDay": (["--02-29", "--12-31-05:00"], ["--02-30", "--04-31"]),
    XSD + "gDay": (["---31", "---01Z"], ["---32"]),
    XSD + "duration": (["P1Y2M3DT4H5M6.1234567S", "-P99999999999D"], []),
    XSD + "boolean": (["1", "false"], ["True"]),
    XSD + "integer": (["+007", "9" * 5000], ["1_000", "1.0", ""]),
    XSD + "long": ([str(-(2**63)), str(2**63 - 1)], [str(2**63)]),
    XSD + "unsignedByte": (["-0", "+255"], ["256", "-1"]),
    XSD + "decimal": (["1.", "-.5"], ["1e3", "."]),
    XSD + "double": (["+INF", "NaN", "-0", "1e999", "1.E-999"], ["inf", "1e"]),
    XSD + "hexBinary": (["", "0aFF"], ["abc"]),
    XSD + "base64Binary": (["", "YQ==", "Y W J j YQ = ="], ["YQ=", "YR=="]),
    XSD + "anyURI": (["", "a b", "http://[x", "?q#é"], []),
    XSD + "normalizedString": (["", " a "], ["a\tb"]),
    XSD + "token": (["", "\xa0a\u2003\u2003b"], ["a  b", " a"]),
    XSD + "NCName": (["a\xb7b", "e\u0301"], ["a:b", "1a"]),
    XSD + "Name": ([":a\u203f"], ["-a"]),
    XSD + "NMTOKEN": (["1\xb7"], [""]),
    RDF + "XMLLiteral": (["", "some <b>text</b>", "<a/><b/>"], ["<a>", "</content><content>", "<x:a/>"]),
    RDF + "PlainLiteral": (["two\nlines@en", "a@b@"], ["a"]),
}


def inconsistencies(literals, *, axioms="", infer=False):
    values = "".join(f"<urn:x> <urn:p> {literal} ." for literal in literals)
    given = list(ox.parse(axioms + values, ox.RdfFormat.TURTLE))
    return reason(given, list, infer=infer, most=500)[0].inconsistencies


def literal(text, datatype):
    return ox.Literal(text, datatype=ox.NamedNode(datatype))


@pytest.mark.parametrize("infer", [False, True])
def test_only_what_the_grammars_refuse_is_inconsistent(infer, caplog):
    valid = [literal(text, datatype) for datatype, (texts, _) in SPELLINGS.items() for text in texts]
    invalid = [literal(text, datatype) for datatype, (_, texts) in SPELLINGS.items() for text in texts]
    found = inconsistencies([*valid, *invalid], infer=infer)
    assert {fault.message.partition("<urn:p> ")[2] for fault in found} == set(map(str, invalid))
    assert not caplog.records


def test_a_rare_spelling_is_in_the_range_that_holds_its_value():
    axioms = f"<urn:p> <{KNOWN_PREFIXES['rdfs']}range> <{XSD}dateTimeStamp> ."
    assert not inconsistencies([literal("2026-01-01T24:00:00Z", XSD + "dateTime")], axioms=axioms)


def test_two_spellings_of_one_value_are_one_value():
    cases = [
        ("dateTime", "2026-01-01T24:00:00Z", "2026-01-02T00:00:00.0000000Z", "2026-01-01T00:00:00Z"),
        ("dateTime", "12026-01-01T00:00:00Z", "12026-01-01T00:00:00.0Z", "12027-01-01T00:00:00Z"),
        ("time", "24:00:00", "00:00:00", "00:00:01"),
        ("gYear", "2026Z", "2026+00:00", "2027Z"),
        ("hexBinary", "0a", "0A", "0b"),
    ]
    lines = [f"<urn:p> a <{OWL}FunctionalProperty> ."]
    for number, (name, *texts) in enumerate(cases):
        one, same, other = (literal(text, XSD + name) for text in texts)
        lines.append(f"<urn:same{number}> <urn:p> {one}, {same} . <urn:other{number}> <urn:p> {one}, {other} .")
    found = inconsistencies([], axioms="".join(lines))
    assert len(found) == len(cases)
    assert all(any(f'"{other}"' in fault.message for fault in found) for *_, other in cases)


def test_times_are_judged_as_oxigraph_casts_them():
    pick = random.Random(19).choice
    store = ox.Store()
    verdicts = set()
    for _ in range(400):
        year = pick(["2024", "2100", "2000", "0000", "-0004", "-0100", "12026", "02026", "999"])
        day = pick(["01-31", "02-28", "02-29", "04-30", "04-31", "13-01", "06-00"])
        time = pick(["00:00:00", "24:00:00", "24:00:00.0", "24:01:00", "23:59:59.123456789", "12:60:00", "1:00:00"])
        text = f"{year}-{day}T{time}{pick(['', 'Z', '+14:00', '-13:59', '+14:30', '+2'])}"
        casts = bool(store.query(f'ASK {{ BIND (<{XSD}dateTime>("{text}") AS ?time) FILTER BOUND(?time) }}'))
        assert is_lexical_form(text, XSD + "dateTime") == casts, text
        verdicts.add(casts)
    assert verdicts == {True, False}
