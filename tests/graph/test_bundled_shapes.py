"""The fast paths against the shapes that ship, on records that the modules really write."""

import random
import re
import subprocess
import sys
from contextlib import closing

import pyoxigraph as ox
import pytest

from rightful.core.records import Iri
from rightful.graph import constraints, turtle
from rightful.graph.commit_check import check_commit
from rightful.graph.engines import Named, compile_core
from rightful.graph.shapes import core_only, expand, our_hierarchy, our_shapes
from rightful.graph.validation import validate_graph
from rightful.journal.sqlite import Journal
from rightful.ledger.index_store import bodies


@pytest.fixture(scope="module")
def damaged(tmp_path_factory):
    """The first entries of the demo, with some references turned to other records of the same entry."""
    folder = tmp_path_factory.mktemp("demo")
    script = "from rightful.cli import main; main()"
    subprocess.run([sys.executable, "-c", script, "demo", "--store", folder], check=True, capture_output=True)
    with closing(Journal(folder)) as journal:
        entries = bodies(journal.entries(0, 25))
    chance = random.Random(0)

    def damage(body):
        names = re.findall(r"(?m)^<\w+>", body)
        return re.sub(r"(?<=[ ,])<[^>]+>", lambda old: chance.choice(names) if chance.random() < 0.1 else old[0], body)

    return [(run, damage(body)) for run, body in entries]


def test_every_store_wide_constraint_runs_once_for_all_its_targets():
    assert constraints.plan(Named(our_shapes()))


def test_each_commit_has_the_findings_that_its_records_have_in_the_whole_graph(damaged):
    whole = set(compile_core(expand(core_only(our_shapes()), our_hierarchy()))(turtle.document(damaged)))
    assert len({found.shape for found in whole}) > 15
    assert set(check_commit(damaged)) == whole
    for run, body in damaged:
        assert set(check_commit([(run, body)])) == {found for found in whole if Iri(found.focus).run == run}


def test_the_fast_path_finds_what_pyshacl_finds(damaged):
    quads = list(ox.parse(turtle.document(damaged), ox.RdfFormat.TURTLE))
    assert validate_graph(quads) == validate_graph(quads, reference=True)
