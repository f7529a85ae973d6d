"""The cache of forms gives just the engine's findings, in this process and in the next."""

import subprocess
import sys

import pytest
from support import damaged_entries, purpose, readings

from rightful import Ledger
from rightful.core.resources import FORMS_FILE
from rightful.graph.shacl import commit_check
from rightful.ledger import accepted_forms
from rightful.ledger.accepted_forms import AcceptedForms

FIRST = "1" * 32


@pytest.fixture(scope="module")
def entries(tmp_path_factory):
    return damaged_entries.sample_entries(tmp_path_factory.mktemp("samples"))


@pytest.fixture(scope="module")
def reading(entries):
    return next(entry for entry in entries if "> a alg:Evidence," in entry[1])


@pytest.fixture
def asked(monkeypatch):
    """The batches that reach the engine, in a process that has accepted nothing yet."""
    batches = []
    check = commit_check.check_commit
    monkeypatch.setattr(commit_check, "check_commit", lambda bodies: batches.append(bodies) or check(bodies))
    monkeypatch.setattr(accepted_forms, "_accepted_in_this_process", set())
    return batches


def in_a_new_process(folder):
    accepted_forms._accepted_in_this_process.clear()
    return AcceptedForms(folder)


def test_damaged_entries_of_every_module_get_the_findings_of_the_engine(entries):
    cache = AcceptedForms(None)
    with_a_form = "".join(body for transaction, body in entries if cache.form_of(transaction, body))
    assert all(f"> a {prefix}:" in with_a_form for prefix in ("core", "alg", "con", "mem", "har", "gate"))
    counts = damaged_entries.compare(entries, seed=0, cases=500)
    assert min(counts["refused"], counts["known"], counts["formless"]) > 25


def test_the_engine_sees_an_accepted_form_once_and_a_refused_one_each_time(reading, asked):
    transaction, body = reading
    cache = AcceptedForms(None)
    assert cache.check([reading]) == cache.check([(FIRST, body.replace("alg:line ", "alg:line 7"))]) == []
    assert asked == [[reading]]
    refused = (transaction, body.replace("alg:trust ", "alg:trust 7"))
    assert cache.check([refused]) == cache.check([refused]) != []


def test_a_record_of_the_same_batch_is_not_taken_on_trust(entries):
    cache = AcceptedForms(None)
    transaction, body = next(entry for entry in entries if "gate:attempt <urn:" in entry[1] and cache.form_of(*entry))
    cited = body.partition("gate:attempt <urn:rightful:")[2][:32]
    assert cache.check([(transaction, body)]) == []
    lacking = (cited, next(body for _, body in entries if "> a alg:Evidence," in body))
    assert (
        cache.check([lacking, (transaction, body)]) == commit_check.check_commit([lacking, (transaction, body)]) != []
    )


def test_a_known_form_imports_no_engine_in_a_new_process(reading, tmp_path):
    assert AcceptedForms(tmp_path).check([reading]) == []
    program = f"""
import pathlib, sys
from rightful.ledger.accepted_forms import AcceptedForms
assert AcceptedForms(pathlib.Path({str(tmp_path)!r})).check([{reading!r}]) == []
print([name for name in sys.modules if name.startswith(("shacl", "pyshacl", "pyoxigraph"))])
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["[]"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[: len(text) // 2],
        lambda text: text.replace(b'"number","1"', b'"number","9"')[:-3],
        lambda text: b"\xff\x00" * 50,
    ],
)
def test_a_damaged_file_only_costs_time(reading, asked, tmp_path, damage):
    AcceptedForms(tmp_path).check([reading])
    file = tmp_path / FORMS_FILE
    file.write_bytes(damage(file.read_bytes()))
    cache = in_a_new_process(tmp_path)
    assert cache.check([reading]) == in_a_new_process(tmp_path).check([reading]) == []
    assert len(asked) == 2
    assert cache.check([(FIRST, reading[1].replace("alg:trust 0", "alg:trust 2").replace("trust 1", "trust 2"))])


def test_other_shapes_or_another_engine_start_afresh(reading, asked, tmp_path, monkeypatch):
    AcceptedForms(tmp_path).check([reading])
    monkeypatch.setattr(accepted_forms, "version", lambda: b"another")
    assert in_a_new_process(tmp_path).check([reading]) == []
    assert len(asked) == 2


def test_a_full_file_starts_again_and_a_link_is_left_alone(reading, tmp_path):
    file = tmp_path / FORMS_FILE
    file.write_text("x" * 600_000)
    AcceptedForms(tmp_path).check([reading])
    assert file.stat().st_size < 100_000

    theirs = tmp_path / "theirs"
    theirs.write_text("mine")
    file.unlink()
    file.symlink_to(theirs)
    assert AcceptedForms(tmp_path).check([reading]) == []
    assert theirs.read_text() == "mine"


def test_the_file_is_the_same_whatever_the_values(tmp_path):
    for name, value in (("first", 11.5), ("second", 12.25)):
        with Ledger(tmp_path / name) as ledger:
            ledger.run(purpose(), readings(value), entity=name)
    assert (tmp_path / "first" / FORMS_FILE).read_bytes() == (tmp_path / "second" / FORMS_FILE).read_bytes()
