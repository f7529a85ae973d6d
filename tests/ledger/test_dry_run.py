from datetime import UTC, datetime

import pytest

from rightful.ledger import signing
from rightful.ledger.dry_run import memory_session, scratch_session
from rightful.ledger.integrity.verification import verify

NOON = datetime(2026, 1, 1, 12, tzinfo=UTC)
ADA = signing.enrol_command("ada", ["auditor"], bytes(32))


@pytest.mark.parametrize("opened", [memory_session, scratch_session])
def test_a_dry_run_commits_like_a_store_and_leaves_nothing(opened, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for _ in range(2):
        with opened(clock=lambda: NOON) as session:
            statuses = [session.writer().submit([ADA])[0].status for _ in range(2)]
            assert statuses == ["committed", "unchanged"]
            assert signing.holder(session.view(), "ada", "auditor").public_key == "00" * 32
            assert session.now() == NOON
        assert not session.folder.is_dir()
    assert not list(tmp_path.iterdir())


def test_a_journal_in_memory_rolls_back():
    with memory_session() as session:
        with pytest.raises(KeyError), session.journal().writing():
            session.writer().submit([ADA])
            raise KeyError
        assert session.journal().last_position() == 0


def test_a_journal_in_memory_verifies():
    with memory_session() as session:
        session.writer().submit([ADA])
        audit = verify(session.journal())
    assert (audit.entries, audit.findings) == (1, [])
