"""The fast paths against the shapes that ship, on records that the modules really write."""

import random
import re
from contextlib import closing

import pyoxigraph as ox
import pytest
from support import rightful

from rightful.core import resources
from rightful.core.iris import TRANSACTION_DIGITS, Iri
from rightful.core.vocabulary import SH
from rightful.graph import turtle
from rightful.graph.shacl import constraints
from rightful.graph.shacl.commit_check import check_commit
from rightful.graph.shacl.commit_queries import CHECKED_AT_COMMIT, split_bundled, text_at_commit
from rightful.graph.shacl.engines import compile_core
from rightful.graph.shacl.named_shapes import NamedShapes
from rightful.graph.shacl.select_reader import read_select
from rightful.graph.shacl.shapes import Statements, core_only, our_hierarchy, our_shapes, with_hierarchy
from rightful.graph.shacl.validation import validate_graph
from rightful.journal.sqlite import SqliteJournal
from rightful.ledger.batches import bodies


@pytest.fixture(scope="module")
def damaged(tmp_path_factory):
    """The first entries of the demo, with some references turned to other records of the same entry."""
    folder = tmp_path_factory.mktemp("demo")
    rightful("demo", "print-farm", "--store", folder).check_returncode()
    with closing(SqliteJournal(folder)) as journal:
        entries = bodies(journal.entries(0, 25))
    chance = random.Random(0)

    def damage(body):
        # A path through ProjectContext leaves the entry, where only a check of several entries can follow it.
        names = re.findall(r"(?m)^<(?!ProjectContext)\w+>", body)
        return re.sub(r"(?<=[ ,])<[^>]+>", lambda old: chance.choice(names) if chance.random() < 0.1 else old[0], body)

    return [(run, damage(body)) for run, body in entries]


def test_every_store_wide_constraint_runs_once_for_all_its_targets():
    assert constraints.plan(NamedShapes(our_shapes()))


def test_a_commit_splits_each_query_as_the_sparql_reader_would():
    shapes = our_shapes()
    at_commit = [(shape, node) for shape, node in shapes.pairs(SH + "sparql") if shapes.values(node, CHECKED_AT_COMMIT)]
    checked = [(shape, node) for shape, node in at_commit if ox.Literal(True) in shapes.values(node, CHECKED_AT_COMMIT)]
    assert checked
    for shape, node in checked:
        text = text_at_commit(shapes, node)
        assert split_bundled(text) == read_select(text, exact_literals=False), shape


@pytest.mark.parametrize("path", sorted(resources.SHAPES.glob("*.ttl")), ids=lambda path: path.name)
def test_a_file_of_shapes_targets_only_its_own_module_so_that_other_commits_can_skip_it(path):
    (module,) = set(re.findall(r"rightful/shapes/(\w+)#", path.read_text("utf-8")))
    targets = Statements.of(ox.parse(path=path)).pairs(SH + "targetClass")
    classes = {name for _, target in targets for name in our_hierarchy()[target.value]}
    assert {name.partition("#")[0].rpartition("/")[2] for name in classes} == {module}


def test_a_commit_of_two_modules_is_held_to_the_shapes_of_both():
    bodies = [
        ("0" * TRANSACTION_DIGITS, "<Arrow1> a alg:Arrow,prov:Entity .\n"),
        ("1" * TRANSACTION_DIGITS, "<Gap1> a con:Gap,prov:Entity .\n"),
    ]
    first, second = (check_commit([body]) for body in bodies)
    assert first and second
    assert check_commit(bodies) == first + second


def test_each_commit_has_the_findings_that_its_records_have_in_the_whole_graph(damaged):
    whole = set(compile_core(with_hierarchy(core_only(our_shapes()), our_hierarchy()))(turtle.document(damaged)))
    assert len({found.shape for found in whole}) > 15
    together = set(check_commit(damaged))
    with_queries = set(validate_graph(ox.parse(turtle.document(damaged), ox.RdfFormat.TURTLE)).violations)
    assert whole < together <= with_queries
    for run, body in damaged:
        assert set(check_commit([(run, body)])) == {found for found in together if Iri(found.focus).transaction == run}


def test_the_fast_path_finds_what_pyshacl_finds(damaged, full_size):
    quads = list(ox.parse(turtle.document(damaged if full_size else damaged[:8]), ox.RdfFormat.TURTLE))
    report = validate_graph(quads)
    assert report.violations
    assert report == validate_graph(quads, reference=True)
