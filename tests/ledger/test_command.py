from rightful.journal.entries import GONE
from rightful.ledger import signing
from rightful.ledger.command import Command, CommandKind
from rightful.ledger.dry_run import memory_session


def test_a_kind_makes_the_command_that_its_name_would():
    made = CommandKind("note").command("a", {"text": "x"}, id="1", receipt={"line": 3})
    assert made == Command("note", "a", {"text": "x"}, "1", {"line": 3})
    assert made.content_text() == '["note","a",{"text":"x"},"1"]'


def test_a_kind_reads_only_its_own_entries():
    command = signing.enrol_command("ada", ["auditor"], bytes(32))
    with memory_session() as session:
        session.writer().submit([command])
        (entry,) = session.journal().entries()
    assert signing.ENROL.stored_in(entry.body) == command
    assert CommandKind("note").stored_in(entry.body) is None
    assert signing.ENROL.stored_in(GONE) is None
