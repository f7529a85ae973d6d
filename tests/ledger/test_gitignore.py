"""Git, the real one, sees none of a store's files and all of the user's."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support import purpose, readings
from support.remembering import actor

from rightful import Ledger
from rightful.core.resources import JOURNAL_FILE


def git(*words):
    environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.run(["git", *words], env=environment, capture_output=True, text=True, check=True).stdout


def staged():
    git("add", "-A")
    return set(git("ls-files").splitlines())


def write(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("The user's own.")
    return set(names)


def make(store):
    with Ledger(store) as ledger:
        ledger.register("e")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    monkeypatch.chdir(tmp_path)
    git("init", "-q")


def test_nothing_is_staged_of_a_store_in_use_its_copy_or_its_keys(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "dotfiles"))
    with Ledger() as ledger:
        ledger.run(purpose(), readings(1), entity="e")
        actor(ledger).search("cache")
        ledger.query("ASK { ?s ?p ?o }")
        ledger.copy("backup")
        assert Path(f".rightful/{JOURNAL_FILE}-wal").exists()
        assert list(Path("dotfiles").rglob("lead.pem"))
        assert staged() == set()


def test_a_damaged_journal_that_is_set_aside_is_not_staged():
    make("live")
    make("backup")
    Path("live", JOURNAL_FILE).write_text("damage")
    with Ledger("backup") as backup:
        backup.copy("live", replace=True)
    assert list(Path().glob(f"live.damaged-*/{JOURNAL_FILE}"))
    assert staged() == set()


def test_an_existing_store_is_ignored_from_its_next_opening_with_the_keys_that_stay(monkeypatch):
    monkeypatch.setenv("CI", "true")
    with Ledger("old") as ledger:
        ledger.approvals.enrol("night shift", key="elsewhere/night%20shift.pem")
    Path("elsewhere").rename("old/keys")
    Path("old/.gitignore").unlink()
    write(f"old.damaged-20260302T101500.000001/{JOURNAL_FILE}")
    with Ledger("old") as ledger:
        ledger.actions()
    assert Path("old/keys/night%20shift.pem").exists()
    assert staged() == set()


@pytest.mark.parametrize("store", [".", "data"])
def test_the_users_files_are_not_hidden_whether_they_came_before_or_after(store):
    prefix = "" if store == "." else f"{store}/"
    own = write(f"{prefix}keys/notes.txt", f"{prefix}index/page.html")
    own |= write(f"{prefix}main.py")
    make(store)
    own |= write(*(prefix + name for name in ("gate.yaml", "keys/ca.pem", f"tests/{JOURNAL_FILE}", "index.html")))
    assert staged() == own | {f"{prefix}.gitignore"}


def test_a_file_that_is_put_in_a_stores_own_folder_is_not_hidden():
    make("store")
    assert write("store/gate.yaml") == staged()


@pytest.mark.parametrize("text", [b"*.log", b"*.log\n", b"# caf\xe9\r\n*.log\r\n", b"\xef\xbb\xbf*.log\n"])
def test_the_users_gitignore_is_only_added_to_and_only_once(text):
    Path(".gitignore").write_bytes(text)
    Path(".gitignore").chmod(0o664)
    write("run.log")
    make(".")
    once = Path(".gitignore").read_bytes()
    make(".")
    assert once.startswith(text)
    assert Path(".gitignore").read_bytes() == once
    assert Path(".gitignore").stat().st_mode & 0o777 == 0o664
    assert staged() == {".gitignore"}


def test_a_user_who_wants_the_journal_in_git_may_say_so():
    Path(".gitignore").write_text(f"!/{JOURNAL_FILE}\n")
    make(".")
    assert staged() == {".gitignore", JOURNAL_FILE}


def test_a_gitignore_that_is_a_link_is_left_alone():
    write("shared-rules")
    Path(".gitignore").symlink_to("shared-rules")
    make(".")
    assert Path("shared-rules").read_text() == "The user's own."
