"""Under shapes that nothing meets, each kind of command is refused, unless it is one that nobody may be kept from."""

import lzma
from contextlib import suppress
from pathlib import Path

import pytest

from rightful import BadInput
from rightful.graph import turtle
from rightful.journal.scratch import memory_journal
from rightful.ledger.command import Command
from rightful.ledger.integrity.mirror import Mirror
from rightful.ledger.loads.exemptions import EXEMPT
from rightful.ledger.loads.service import load
from rightful.ledger.refusals import ShapeRefusal
from rightful.ledger.session import Session

FORMATS = Path(__file__).parents[2] / "formats"
NOTHING_MEETS = """
@prefix sh: <http://www.w3.org/ns/shacl#> .
<x:never> sh:targetSubjectsOf <http://www.w3.org/1999/02/22-rdf-syntax-ns#type> ; sh:nodeKind sh:Literal .
"""
OUTCOMES = {"gate-identify", "gate-outcome", "gate-reconcile", "gate-returned", "memory-effect"}
RETRACTIONS = {"retract", "gate-invalidate", "memory-retire", "remove-arrow", "erase"}
REVOCATIONS = {"enrol no", "gate-close", "mark", "revoke-grant", "withdraw-provider"}
DENIALS = {"answer no", "authorize no", "executable no", "gate-answer no", "gate-decide no", "review no"}
REJECTIONS = {"memory-reject", "refuse"}
ONLY_EVER_FOLLOWING = {"gate-charge", "gate-expose", "gate-mark-erased", "gate-settle"}


class Undo(Exception):
    pass


@pytest.fixture
def never(tmp_path):
    (tmp_path / "never.ttl").write_text(NOTHING_MEETS)
    return tmp_path / "never.ttl"


def case_of(entry):
    """An entry's kind, with `no` after it if it says no."""
    command = Command.stored_in(entry.body)
    said = [
        record.get(term)
        for record in turtle.read(entry.header.transaction, entry.body.turtle)
        for term in ("core:verdict", "con:outcome", "gate:outcome")
    ]
    says_no = {"denied", "deny", "Deny", "Indeterminate"} & set(said) or command.content.get("approve") is False
    return f"{command.kind} no" if says_no or command.content.get("roles") == [] else command.kind


def is_written_as_it_is(journal, command, shapes):
    """Submit a command after loading some shapes, and then undo both."""
    session = Session(journal=journal)
    with suppress(Undo), journal.writing():
        load(session, [shapes], shapes=True)
        try:
            (receipt,) = session.writer().submit([command])
        except ShapeRefusal:
            receipt = None
        raise Undo
    assert receipt is None or receipt.status == "committed"
    return receipt is not None and receipt.command is command


def test_each_kind_in_the_frozen_stores_is_refused_unless_it_is_exempt(tmp_path, never):
    (tmp_path / "journal.sqlite").write_bytes(lzma.decompress((FORMATS / "samples/gate-2.sqlite.xz").read_bytes()))
    (tmp_path / "1").mkdir()
    (tmp_path / "1/journal.sqlite").write_bytes(lzma.decompress((FORMATS / "1/journal.sqlite.xz").read_bytes()))
    written = {}
    for folder in (tmp_path, tmp_path / "1"):
        with Session(folder) as frozen:
            entries = list(frozen.journal().entries())
            journal = memory_journal()
            journal.adopt(frozen.journal().identity, 0)
            mirror = Mirror(frozen.journal(), journal)
            mirror.introduce(entries)
            for entry in entries:
                if not entry.erased and (case := case_of(entry)) not in {*written, *ONLY_EVER_FOLLOWING}:
                    mirror.flush()
                    # Today's logic refuses a few commands of the first release. A later one then stands for the kind.
                    with suppress(BadInput):
                        written[case] = is_written_as_it_is(journal, Command.stored_in(entry.body), never)
                mirror.add(entry)
    exempt = {case for case in written if written[case]}
    assert exempt == OUTCOMES | RETRACTIONS | REVOCATIONS | DENIALS | REJECTIONS
    assert {case.removesuffix(" no") for case in DENIALS} - {"review", "authorize"} < written.keys() - exempt
    # The next test has the others, apart from those of timers and of rows, which their own tests have.
    assert EXEMPT.keys() - {case.removesuffix(" no") for case in exempt} == {
        "erasure-notice",
        "gate-mark-erased",
        "load",
        "load-part",
        "skip-timer",
        "retract-row",
    }


def test_nobody_is_locked_out(ledger, tmp_path, never):
    (tmp_path / "gate.yaml").write_text("tools: {cool: {mode: allow, entity: oven}}")
    ledger.register("oven-1")
    ledger.gate(tmp_path / "gate.yaml", conversation="c").decide("cool", {"oven": "oven-1"})
    ledger.approvals.enrol("clerk", ["eraser"])
    ledger.tokens.create("bot", "agent")
    ledger.load(never, shapes=True)
    with pytest.raises(ShapeRefusal):
        ledger.register("oven-2")

    assert ledger.tokens.revoke("bot") == 1
    ledger.erase("oven-1", "Asked for", confirm=True, by="clerk")
    assert Command.stored_in(list(ledger.session.journal().entries())[-1].body).kind == "erasure-notice"
    ledger.load(never, shapes=True, version="again")
    ledger.retract("never@again", "Too strict")
    ledger.register("oven-2")

    ledger.load(never, shapes=True)
    ledger.erase("load/never", "Too strict", confirm=True, by="clerk")
    ledger.register("oven-3")
