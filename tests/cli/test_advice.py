"""What a command tells an operator to do next is needed, and works."""

from typer.testing import CliRunner

from rightful import Ledger
from rightful.cli import app


def run(*words):
    return CliRunner().invoke(app, [str(word) for word in words])


def test_an_approvers_token_advises_enrolment_only_to_a_name_that_lacks_it(tmp_path):
    store = ("--store", tmp_path / "store")
    create = ("tokens", "create", "lead", "--role", "approver", *store)
    assert "rightful approvals enrol lead" in run(*create).stderr
    run("approvals", "enrol", "lead", *store)
    created = run(*create)
    assert (created.exit_code, created.stderr) == (0, "")
    run("approvals", "enrol", "lead", "--revoke", *store)
    assert "rightful approvals enrol lead" in run(*create).stderr


def test_a_damaged_journal_names_the_command_that_restores_it(tmp_path):
    store = tmp_path / "store"
    backup = tmp_path / "backup"
    with Ledger(store) as ledger:
        ledger.tokens.create("analyst", "reader")
        ledger.copy(backup)
    (store / "journal.sqlite").write_text("damage")
    assert "rightful copy FOLDER --store BACKUP --replace" in str(run("status", "--store", store).exception)
    assert run("copy", store, "--store", backup, "--replace").exit_code == 0
    assert run("verify", "--store", store).exit_code == 0
