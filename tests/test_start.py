"""Importing is most of a short command's time, so each imports only what it uses."""

import subprocess
import sys

import pytest

from rightful import Ledger
from rightful.core.resources import EXAMPLES

PURPOSE = EXAMPLES / "machine-health" / "purpose.yaml"
LIST_MODULES_AT_EXIT = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
COMMAND = "from rightful.__main__ import main; main()"
NEVER_USED = [
    "rdflib",
    "pyshacl",
    "owlrl",
    "dask",
    "rightful.algebra.sandbox",
    "rightful.algebra.what_if",
    "rightful.demos.examples",
    "rightful.gate.clauses",
    "rightful.ledger.erasure.service",
    "rightful.ledger.integrity.replay",
    "rightful.ledger.rdf.query",
    "rightful.provenance.bundles",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A folder with one reading, and a store that has taken it."""
    folder = tmp_path_factory.mktemp("start")
    lines = PURPOSE.with_name("readings.csv").read_text().splitlines(keepends=True)
    (folder / "one.csv").write_text("".join(lines[:2]))
    with Ledger(folder / "store") as ledger:
        ledger.run(PURPOSE, folder / "one.csv", entity="press-1")
    return folder


@pytest.mark.parametrize(
    ("script", "arguments", "unused"),
    [
        ("import rightful; rightful.Ledger('store')", [], ["typer", "pydantic", "rightful.algebra", "rightful.gate"]),
        (COMMAND, ["--help"], ["pydantic", "pyoxigraph", "rightful.client"]),
        (COMMAND, ["run", PURPOSE, "one.csv", "--entity", "press-2", "--store", "store"], ["rightful.ledger.index"]),
        (COMMAND, ["why", "--entity", "press-1", "--store", "store"], ["rightful.algebra.service", "ruamel.yaml"]),
        (COMMAND, ["status", "--store", "store"], ["rightful.algebra.service", "ruamel.yaml"]),
    ],
    ids=["Ledger", "help", "run", "why", "status"],
)
def test_it_imports_nothing_that_it_does_not_use(folder, script, arguments, unused):
    command = [sys.executable, "-c", f"{LIST_MODULES_AT_EXIT}; {script}", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    imported = set(done.stderr.split())
    assert "rightful" in imported
    assert imported & {*NEVER_USED, *unused} == set()
