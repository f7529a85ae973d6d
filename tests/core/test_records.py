"""The classes of record follow the shapes, write what they are given, and let mypy see a misspelling."""

import lzma
import runpy
from pathlib import Path

import pytest
from support.parsed_records import held_statements, parsed_statements

from rightful import Ledger
from rightful.core.iris import Iri
from rightful.core.modules import MODULE_BY_PREFIX
from rightful.core.records import Record
from rightful.gate import records as gate
from rightful.graph import turtle

ROOT = Path(__file__).parents[2]
FROZEN = sorted((ROOT / "tests" / "formats").rglob("*.sqlite.xz"))
TRANSACTION = "0" * 32


def test_the_generated_classes_are_those_of_the_shapes():
    generated = runpy.run_path(str(ROOT / "tools" / "generate_records.py"))["generated"]()
    stale = [file.parent.name for file, text in generated.items() if file.read_text("utf-8") != text]
    assert stale == [], "The shapes or the ontology have changed. Run `make generate`."


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """Every record of the frozen stores, with the line that it was stored as."""
    found = []
    for file in FROZEN:
        folder = tmp_path_factory.mktemp("frozen")
        (folder / "journal.sqlite").write_bytes(lzma.decompress(file.read_bytes()))
        with Ledger(folder) as ledger:
            for entry in ledger.session.journal().entries():
                lines = entry.body.turtle.split("\n")[:-1]
                found += [(turtle.read_line(entry.header.transaction, line), line + "\n") for line in lines]
    return found


def test_a_stored_record_is_read_as_a_parser_reads_it(stored):
    one_of_each_form = {(record.type, *record.properties): (record, line) for record, line in stored}
    for record, line in one_of_each_form.values():
        assert held_statements(record) == parsed_statements(record.iri.transaction, line)


def rebuilt(record):
    """Make the same record from its attributes alone."""
    cls = type(record)
    names = [*cls._ATTRIBUTES.values(), *cls._OPEN.values()]
    return cls(**{name: getattr(record, name) for name in names}).name_as(record.iri)


@pytest.mark.parametrize("prefix", MODULE_BY_PREFIX)
def test_each_class_has_every_property_that_was_stored_and_writes_it_alike(stored, prefix):
    own = [(record, line) for record, line in stored if record.type.startswith(f"{prefix}:")]
    assert own
    unknown = {
        (record.type, term)
        for record, _ in own
        for term in record.properties.keys() - rebuilt(record).properties.keys()
    }
    assert unknown == set(), "Give each of these a property shape, and run `make generate`."
    for record, line in own:
        assert turtle.differing(turtle.write(record.iri.transaction, [rebuilt(record)]), line) == []


def test_a_record_is_read_by_attribute_or_by_term_and_never_changes():
    policy = gate.GatePolicy(version="v", content='a "b" <c>').name_as(Iri(f"urn:rightful:{TRANSACTION}/GatePolicy1"))
    (read,) = turtle.read(TRANSACTION, turtle.write(TRANSACTION, [policy]))
    assert type(read) is gate.GatePolicy
    assert read == policy
    assert read.content == read["gate:content"] == 'a "b" <c>'
    with pytest.raises(AttributeError, match="never changes"):
        read.version = "w"


def test_a_term_or_a_class_that_no_shape_names_is_kept():
    iri = Iri(f"urn:rightful:{TRANSACTION}/Thing1")
    for kind in ("gate:GatePolicy", "gate:Thing"):
        (read,) = turtle.read(TRANSACTION, turtle.write(TRANSACTION, [Record.of(iri, kind, {"gate:later": 1})]))
        assert (read.type, read.properties) == (kind, {"gate:later": 1})


@pytest.mark.parametrize(
    ("other", "names"),
    [
        ('<A1> a x;q "2";p "1;r 3" .\n', []),
        ('<A1> a x;q "2;r 3";p "1" .\n', ["A1"]),
        ('<A1> a x;p "1;r 3";q "2" .\n<B1> a y .\n', ["B1"]),
    ],
)
def test_only_the_order_of_properties_may_differ_in_a_replay(other, names):
    assert turtle.differing('<A1> a x;p "1;r 3";q "2" .\n', other) == names
