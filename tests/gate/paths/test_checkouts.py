"""Relative patterns start from each worktree of the project's repository."""

import subprocess

import pytest
from support.projects import make_files, site_in, state_of

RULE = {"allow": ["src", "../shared"], "deny": ["secrets"]}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A repository `main` with the worktrees `beside` and `main/.claude/worktrees/x`, as git itself makes them."""
    folder = make_files(tmp_path_factory.mktemp("checkouts"), {"main/app/src/a": ""})
    alone = {"HOME": str(folder), "GIT_CONFIG_NOSYSTEM": "1", "PATH": "/usr/bin:/bin:/usr/local/bin"}
    for words in (
        "init -q",
        "add .",
        "-c user.name=a -c user.email=a@example.com commit -qm a",
        "worktree add -q ../far/beside",
        "worktree add -q .claude/worktrees/x",
    ):
        subprocess.run(["git", *words.split()], cwd=folder / "main", env=alone, check=True)
    return folder


CHECKOUTS = ["main", "far/beside", "main/.claude/worktrees/x"]


@pytest.mark.parametrize("below", ["", "app"])
@pytest.mark.parametrize("home", CHECKOUTS)
def test_patterns_hold_in_every_checkout(folder, home, below):
    for checkout in CHECKOUTS:
        paths = [folder / checkout / below / name for name in ("src/b", "secrets/b", "b")]
        states = [state_of(site_in(folder / home / below), {"path": str(path)}, **RULE) for path in paths]
        assert states == ["pass", "fail", None], checkout


def test_what_lies_beside_a_worktree_is_not_allowed(folder):
    paths = [folder / "shared/a", folder / "far/shared/a"]
    assert [state_of(site_in(folder / "main"), {"path": str(path)}, **RULE) for path in paths] == ["pass", None]


def test_one_half_of_a_worktree_widens_deny_and_not_allow(tmp_path):
    project = tmp_path / "project"
    files = {
        "project/.git/worktrees/a/gitdir": f"{tmp_path}/a/.git",
        "b/.git": f"gitdir: {project}/.git/worktrees/a",
        "project/.git/worktrees/up/gitdir": f"{tmp_path}/.git",
        ".git": f"gitdir: {project}/.git/worktrees/up",
    }
    make_files(tmp_path, files)
    paths = ["../a/src/x", "../b/src/x", "../src/x", "../a/secrets"]
    assert [state_of(site_in(project), {"path": path}, **RULE) for path in paths] == [None, None, None, "fail"]


def test_a_project_cannot_claim_another_repository(folder, tmp_path):
    other = {"path": str(folder / "main/src/a")}
    make_files(tmp_path, {"a/.git": f"gitdir: {folder}/main/.git/worktrees/x", "b/src/a": ""})
    (tmp_path / "b/.git").symlink_to(folder / "main/.git")
    assert [state_of(site_in(tmp_path / name), other, **RULE) for name in "ab"] == [None, None]


@pytest.mark.parametrize("path", ["src/.git", ".git/worktrees/y/gitdir"])
def test_allow_covers_what_makes_a_worktree_only_by_naming_it(tmp_path, path):
    assert state_of(site_in(tmp_path), {"path": path}, allow=["."]) is None
    assert state_of(site_in(tmp_path), {"path": path}, allow=["**/.git/**"]) == "pass"
