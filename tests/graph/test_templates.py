"""Every class's template, and the reader of what it writes, agree with Oxigraph's parser on odd values."""

import pickle
import random
import re
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from importlib import import_module

import pytest
from support.parsed_records import held_statements, parsed_statements

from rightful.core import literals
from rightful.core.errors import Erased
from rightful.core.iris import Iri
from rightful.core.modules import MODULES
from rightful.core.records import ErasedRecord, Record
from rightful.graph import turtle
from rightful.ledger.records import Withdrawal

OWN = "a" * 32
OTHER = "b" * 32
PIECES = [
    *"\x00\n\r\t\x1f\x7f\x85\u2028 \"'\\<>;,.#{}%é😀",
    '"""',
    "\\u0041",
    " .\n",
    '"^^xsd:dateTime',
    f"urn:rightful:{OWN}/",
    f";prov:hadMember <urn:rightful:{OWN}/Signal1>",
]
IRIS = [f"urn:rightful:{OWN}/Row1", f"urn:rightful:{OTHER}/Row12", "https://example.org/a;b,c?d=%20#é"]
ODD_VALUES = {
    "Iri": [Iri(iri) for iri in IRIS],
    "bool": [True, False],
    "int": [0, -1, 2**70],
    "float": [0.0, -1.5, 1e16, 1e-7, 5e-324, 1.7976931348623157e308, 0.1 + 0.2],
    "Decimal": [Decimal(digits) for digits in ("0", "-1.50", "1E+30", "1E-30")],
    "datetime": [
        datetime(1, 1, 1, tzinfo=UTC),
        datetime(2026, 3, 2, 0, 0, 0, 1, tzinfo=timezone(timedelta(hours=5, minutes=45))),
    ],
}


def odd_value(kind, chance):
    if kind == "Scalar":
        kind = chance.choice(["str", *ODD_VALUES])
    if kind in ODD_VALUES:
        return chance.choice(ODD_VALUES[kind])
    return "".join(chance.choices(PIECES, k=chance.randrange(6)))


def odd_record(cls, chance):
    """Fill each attribute as its annotation allows. Any text stands for one of a list, as a fault might give it."""
    attributes = {}
    for name, annotation in cls.__annotations__.items():
        if name in vars(cls) and chance.random() < 0.3:
            continue
        kind = re.match(r"(?:tuple\[|Mapping\[str, )?(\w+)", annotation)[1]
        if annotation.startswith("Mapping"):
            attributes[name] = {key: odd_value(kind, chance) for key in ("a", "b_2")}
        elif annotation.startswith("tuple"):
            kind = "str" if kind == "Scalar" else kind
            attributes[name] = tuple(odd_value(kind, chance) for _ in range(chance.randint(1, 3)))
        else:
            attributes[name] = odd_value(kind, chance)
    return cls(**attributes).name_as(Iri(f"urn:rightful:{OWN}/{cls.__name__}1"))


@pytest.mark.parametrize("module", MODULES, ids=lambda module: module.name)
def test_a_parser_and_the_reader_find_just_what_a_template_was_given(module):
    chance = random.Random(27)
    members = vars(import_module(module.records)).values()
    classes = [cls for cls in members if isinstance(cls, type) and cls is not Record and "_write" in vars(cls)]
    assert classes
    for cls in classes * 5:
        record = odd_record(cls, chance)
        line = turtle.write(OWN, [record])
        assert held_statements(record) == parsed_statements(OWN, line)
        assert held_statements(record) == held_statements(turtle.read_line(OWN, line))
        assert line.count("\n") == 1
        assert turtle.cited(line) <= {IRIS[1]}
        assert turtle.differing(line, turtle.write(OWN, [record.with_properties(record.properties)])) == []


def test_text_is_escaped_as_stored_entries_have_it():
    assert literals.text('\\"<>\n\t\x00\x7fé\\u003C') == '"' + r"\\\"\u003C>\u000A\u0009\u0000" + "\x7fé" + r'\\u003C"'


def test_a_users_own_property_is_read_by_its_iri():
    line = f'<Row1> a alg:Evidence,prov:Entity;<{IRIS[2]}> 1,2;core:name "n";<{IRIS[2]}> 3 .'
    assert held_statements(turtle.read_line(OWN, line)) == parsed_statements(OWN, line)


@pytest.mark.parametrize(
    "rest",
    [
        "",
        ';core:name "open .',
        ";core:name 'single' .",
        ';core:name "a"@en .',
        ';core:name "\\q" .',
        ';core:name "a" . <Row2> core:name "b" .',
        ';core:name "a" .\n<Row2> a alg:Event,prov:Entity .',
        ';core:name "a" # .',
        ';other:name "a" .',
        ";alg:count 1x .",
        ";alg:count infe0 .",
        ";alg:rule <a b> .",
        ";alg:rule [] .",
        ",alg:Claim .",
    ],
)
def test_a_line_in_any_other_form_is_refused_and_never_half_read(rest):
    with pytest.raises(SyntaxError):
        turtle.read_line(OWN, "<Row1> a alg:Event,prov:Entity" + rest)


def test_records_compare_and_travel_by_what_they_state():
    made = odd_record(Withdrawal, random.Random(1))
    (read,) = turtle.read(OWN, turtle.write(OWN, [made]))
    assert (made == read, made != read) == (True, False)
    assert pickle.loads(pickle.dumps([made, read])) == [made, read]
    assert pickle.loads(pickle.dumps(ErasedRecord(made.iri, Erased("erased", "Gone.")))).erased
