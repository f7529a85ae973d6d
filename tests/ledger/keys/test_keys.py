"""Private keys are in the user's configuration folder, and those that a store holds move there without loss."""

import os
import shutil
import stat
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from support import key_file
from typer.testing import CliRunner

from rightful import BadInput, Ledger, StorageFailure
from rightful.cli import app


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A configuration folder of the test's own."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


def new_pem():
    return Ed25519PrivateKey.generate().private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())


def with_keys_inside(store, *names):
    """Enrol signers, and leave their keys where 0.1.0 did. Gives each key's bytes by its name."""
    pems = {name: new_pem() for name in names}
    with Ledger(store) as ledger:
        ledger.register("e")
        (ledger.folder / "keys").mkdir(mode=0o700, exist_ok=True)
        for name, pem in pems.items():
            (ledger.folder / "keys" / f"{name}.pem").write_bytes(pem)
            ledger.approvals.enrol(name, ["operator", "eraser"])
    return pems


def pems_under(folder):
    return {path.stem: path.read_bytes() for path in Path(folder).rglob("*.pem")}


def look_at(store):
    with Ledger(store) as ledger:
        assert ledger.actions() == []
        return ledger.folder


def signs(store, name, **options):
    """Whether a command that the write path checks against the enrolment can be signed."""
    with Ledger(store) as ledger:
        ledger.register("to-erase")
        return ledger.erase("to-erase", "Asked for.", confirm=True, by=name, **options)


def test_keys_are_private_and_outside_the_store_and_two_stores_do_not_share_them(tmp_path, home):
    with Ledger(tmp_path / "one") as one, Ledger(tmp_path / "two") as two:
        files = [ledger.approvals.enrol("lead") for ledger in (one, two)]
        assert files == [key_file(one, "lead"), key_file(two, "lead")]
    assert files[0].read_bytes() != files[1].read_bytes()
    assert not pems_under(tmp_path / "one")
    assert {stat.S_IMODE(path.stat().st_mode) for path in home.rglob("*")} == {0o600, 0o700}


def test_a_moved_or_copied_store_finds_its_keys_and_a_copy_says_where_they_are(tmp_path):
    with Ledger(tmp_path / "first") as ledger:
        key = ledger.approvals.enrol("lead", ["eraser"])
        (note,) = ledger.copy(tmp_path / "backup").unproved
    (tmp_path / "first").rename(tmp_path / "moved")
    assert str(key.parent) in note
    assert not pems_under(tmp_path / "backup")
    assert signs(tmp_path / "backup", "lead") and signs(tmp_path / "moved", "lead")


def test_keys_move_when_a_store_is_only_read(store, home):
    pems = with_keys_inside(store, "lead", "night")
    folder = look_at(store)
    assert pems_under(home) == pems
    assert not (folder / "keys").exists()
    assert signs(store, "lead")
    assert signs(store, "night", key=folder / "keys/night.pem")


def test_another_home_is_told_where_the_keys_went(tmp_path, home, monkeypatch):
    with_keys_inside(tmp_path / "store", "lead")
    look_at(tmp_path / "store")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "other"))
    with pytest.raises(BadInput, match=r"keys-moved\.txt"):
        signs(tmp_path / "store", "lead")
    assert str(home) in (tmp_path / "store/keys-moved.txt").read_text()


def test_enrolling_without_the_enrolled_key_says_that_it_is_replaced(ledger, caplog):
    ledger.approvals.enrol("lead")
    key = ledger.approvals.enrol("lead", ["steward"])
    assert not caplog.text
    key.unlink()
    ledger.approvals.enrol("lead")
    assert "no longer signs" in caplog.text


def test_two_copies_with_different_keys_under_one_name_both_keep_theirs(tmp_path, home):
    with Ledger(tmp_path / "one") as ledger:
        ledger.register("e")
        ledger.copy(tmp_path / "two")
    pems = [with_keys_inside(tmp_path / name, "lead")["lead"] for name in ("one", "two")]
    assert signs(tmp_path / "one", "lead") and signs(tmp_path / "two", "lead")
    assert sorted(pems_under(home).values()) == sorted(pems)
    assert not pems_under(tmp_path / "two")


class Crash(BaseException):
    pass


@pytest.mark.parametrize("failure", [Crash, OSError])
def test_a_failure_at_any_step_loses_no_key(tmp_path, home, monkeypatch, failure):
    pems = with_keys_inside(tmp_path / "original", "lead")
    steps = []

    def failing(function, at):
        def call(*arguments, **options):
            steps.append(function)
            # After a crash nothing more is done, not even tidying up.
            if len(steps) == at or (len(steps) > at and failure is Crash):
                raise failure
            return function(*arguments, **options)

        return call

    for at in range(1, 100):
        steps.clear()
        shutil.rmtree(home, ignore_errors=True)
        store = shutil.copytree(tmp_path / "original", tmp_path / f"store-{at}")
        with monkeypatch.context() as patch:
            for name in ("mkdir", "fsync", "replace", "unlink", "rmdir", "utime"):
                patch.setattr(os, name, failing(getattr(os, name), at))
            with suppress(Crash):
                look_at(store)
        assert pems_under(home) | pems_under(store) == pems
        look_at(store)
        assert (pems_under(home), pems_under(store)) == (pems, {})
        if len(steps) < at:
            break
    assert 10 < at < 99


def test_processes_that_open_a_store_at_once_move_each_key_once(tmp_path, home):
    pems = with_keys_inside(tmp_path / "store", *(f"signer-{number}" for number in range(12)))
    script = "from rightful import Ledger; print(flush=True); input(); print(Ledger('store').anchor(by='signer-9').by)"
    options = {"cwd": tmp_path, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    racers = [subprocess.Popen([sys.executable, "-c", script], **options) for _ in range(3)]
    for racer in racers:
        racer.stdout.readline()
    for racer in racers:
        os.write(racer.stdin.fileno(), b"\n")
    assert [racer.communicate()[0] for racer in racers] == [b"signer-9\n"] * 3
    assert (pems_under(home), pems_under(tmp_path / "store")) == (pems, {})


@pytest.mark.parametrize("visitor", ["another user", "CI", "temporary home", "container", "no writable home"])
def test_a_visitor_does_not_carry_keys_off_and_they_still_sign(tmp_path, home, monkeypatch, visitor):
    store = tmp_path / "store"
    pems = with_keys_inside(store, "lead")
    match visitor:
        case "another user":
            owner = os.geteuid()
            monkeypatch.setattr(os, "geteuid", lambda: owner + 1)
        case "CI":
            monkeypatch.setenv("CI", "true")
        case "temporary home":
            home.mkdir()
            monkeypatch.setattr("tempfile.tempdir", str(home))
        case "container":
            monkeypatch.setenv("container", "podman")
            monkeypatch.setattr(Path, "stat", on_another_device(store))
        case "no writable home":
            home.write_text("A file, in which no folder can be made.")
    assert signs(store, "lead")
    assert (pems_under(home), pems_under(store)) == ({}, pems)
    with Ledger(store) as ledger:
        assert "were not copied" in ledger.copy(tmp_path / "backup").unproved[-1]


def on_another_device(folder):
    real_stat = Path.stat

    def fake_stat(path, **options):
        found = real_stat(path, **options)
        if path != folder:
            return found
        return os.stat_result((*found[:2], found.st_dev + 1, *found[3:]))

    return fake_stat


def test_a_read_only_backup_keeps_its_keys_and_a_store_restored_from_it_finds_them(tmp_path, monkeypatch):
    backup = tmp_path / "backup"
    pems = with_keys_inside(backup, "lead")
    real_access = os.access

    def access(path, mode):
        # Permissions would not stop root.
        return real_access(path, mode) and not (mode == os.W_OK and Path(path).is_relative_to(backup))

    monkeypatch.setattr(os, "access", access)
    with Ledger(backup) as ledger:
        ledger.copy(tmp_path / "restored")
    assert pems_under(backup) == pems
    assert signs(tmp_path / "restored", "lead")


@pytest.mark.parametrize("mode", [0o700, 0o755])
def test_a_project_in_the_same_folder_keeps_its_own_keys(tmp_path, home, mode):
    project = tmp_path / "project"
    pems = with_keys_inside(project, "lead")
    own = {"tls": new_pem(), "certificate": b"-----BEGIN CERTIFICATE-----"}
    for name, pem in own.items():
        (project / "keys" / f"{name}.pem").write_bytes(pem)
    (project / "keys").chmod(mode)
    (project / "main.py").touch()
    look_at(project)
    assert (pems_under(home), pems_under(project)) == (pems, own)


def test_with_no_writable_home_a_new_key_needs_a_file(ledger, tmp_path, home):
    home.touch()
    with pytest.raises(StorageFailure, match="--key"):
        ledger.approvals.enrol("lead")
    assert ledger.approvals.enrol("lead", key=tmp_path / "lead.pem") == tmp_path / "lead.pem"


def test_an_example_leaves_no_key_anywhere(tmp_path, home):
    for options in ([], ["--store", str(tmp_path / "kept")], ["--store", str(tmp_path / "kept")]):
        assert CliRunner().invoke(app, ["demo", "protected-endpoint", *options]).exit_code == 0
    assert not home.exists()
    assert not pems_under(tmp_path)
