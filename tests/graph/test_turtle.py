from datetime import UTC, datetime, timedelta, timezone

import pyoxigraph as ox
from hypothesis import given
from hypothesis import strategies as st

from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.graph import turtle

RUN, OTHER = "a" * 32, "b" * 32
SCALARS = st.one_of(
    st.text(),
    st.sampled_from([f";prov:hadMember <urn:rightful:{OTHER}/Signal1>", "\n<Entity1> a alg:Action ."]),
    st.booleans(),
    st.integers(),
    st.floats(allow_nan=False, allow_infinity=False),
    st.decimals(allow_nan=False, allow_infinity=False),
    st.datetimes(timezones=st.just(UTC)),
)


@given(st.lists(SCALARS, min_size=1, max_size=8))
def test_values_come_back_exactly_and_are_never_taken_for_references(values):
    written = [
        Record.of(Iri(f"urn:rightful:{RUN}/Entity{n}"), "alg:Entity", {"field:x": v}) for n, v in enumerate(values)
    ]
    body = turtle.write(RUN, written)
    assert turtle.read(RUN, body) == [turtle.find(record.iri, body) for record in written] == written
    assert [type(record["field:x"]) for record in turtle.read(RUN, body)] == list(map(type, values))
    assert len(list(ox.parse(turtle.document([(RUN, body)]), ox.RdfFormat.TURTLE))) == 3 * len(values)
    assert turtle.cited(body) == turtle.ground_transactions(body) == set()


def test_history_is_cited_but_is_not_a_ground():
    iris = [Iri(f"urn:rightful:{run}/Claim1") for run in (RUN, OTHER, "c" * 32)]
    body = turtle.write(
        RUN, [Record.of(iris[0], "alg:Claim", {"prov:wasDerivedFrom": tuple(iris[:2]), "alg:revises": iris[2]})]
    )
    assert (turtle.cited(body), turtle.ground_transactions(body)) == (set(iris[1:]), {OTHER})


@given(SCALARS)
def test_a_record_from_memory_is_as_the_parser_would_give_it(value):
    abroad = datetime(2026, 3, 2, tzinfo=timezone(timedelta(hours=2)))
    forms = {"a": value, "b": (value,), "c": (value, value), "d": (), "e": None, "f": abroad}
    record = Record.of(Iri(f"urn:rightful:{RUN}/Entity1"), "alg:Entity", {f"field:{k}": v for k, v in forms.items()})
    (parsed,), kept = turtle.read(RUN, turtle.write(RUN, [record])), turtle.as_read(record)
    assert (kept, kept["field:f"].isoformat()) == (parsed, parsed["field:f"].isoformat())
