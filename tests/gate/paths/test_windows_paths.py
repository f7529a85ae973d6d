"""Rules on paths with the spellings of Windows. `ntpath` resolves them, and a folder named `C:` is the drive."""

import os

import pytest
from support.projects import make_files, state_of

from rightful.gate.paths import Script, Search, Site

SITE = Site(cwd=r"C:\proj", root=r"c:\Proj", is_windows=True)
RULE = {"allow": ["."], "deny": ["**/.env", r"secrets\*.pem", "~/.ssh", r"D:\*.key"]}


@pytest.fixture(autouse=True)
def drive(tmp_path, monkeypatch):
    monkeypatch.chdir(make_files(tmp_path, {"C:/proj/secrets/a.pem": ""}))
    monkeypatch.setenv("USERPROFILE", r"C:\Users\ann")


def spellings(name):
    """Other names of a file in the project."""
    backwards = name.replace("/", "\\")
    starts = ["", ".\\", "C:", "\\proj\\", "C:\\proj\\", "c:/PROJ/", "/c/proj/", "/cygdrive/c/proj/", "C:\\proj.\\"]
    starts += ["//?/C:/proj/", "\\\\?\\C:\\proj\\", "\\\\.\\c:\\proj\\", "\\\\?\\UNC\\localhost\\C$\\proj\\"]
    middles = [name.upper(), f"x\\..\\{backwards}"]
    ends = ["", ".", " . ", "::$DATA", ":stream"]
    return [start + middle + end for start in starts for middle in middles for end in ends]


@pytest.mark.parametrize(("name", "state"), [(".env", "fail"), ("secrets/a.pem", "fail"), ("src/a.py", "pass")])
def test_every_spelling_of_a_file_is_judged_alike(name, state):
    assert {path for path in spellings(name) if state_of(SITE, {"path": path}, **RULE) != state} == set()


@pytest.mark.parametrize(
    ("path", "state"),
    [
        *[(path, None) for path in (r"D:\proj\a", r"C:\proj2\a", r"..\a", r".. \a", r"\\host\share\proj\a", "D:a")],
        *[(path, "fail") for path in (r"~\.ssh\id", r"c:\users\ANN\.ssh\id", r"\\host\share\.env", "/d/a.key")],
    ],
)
def test_paths_outside_the_project(path, state):
    assert state_of(SITE, {"path": path}, **RULE) == state


def test_a_project_on_a_share():
    site = Site(cwd=r"\\host\share\proj", root=r"\\host\share\proj", is_windows=True)
    paths = [r"\\?\UNC\HOST\share\proj\a", "//host/share/proj/secrets/a.pem", r"\\host\other\proj\a"]
    assert [state_of(site, {"path": path}, **RULE) for path in paths] == ["pass", "fail", None]


def test_another_machine_is_never_looked_at(monkeypatch):
    looked_at = []
    with monkeypatch.context() as patch:  # pytest needs `scandir` to delete the test's folder.
        patch.setattr(os, "scandir", looked_at.append)
        patch.setattr("ntpath.realpath", lambda path: looked_at.append(path) or path)
        state_of(SITE._replace(searches=(Search(r"\\host\share"),)), **RULE)
    assert looked_at
    assert not [path for path in looked_at if "host" in path]


@pytest.mark.parametrize(
    "script",
    [
        *map(Script, ("cat /c/proj/secrets/*", r"cat 'C:\proj\.env.'", "grep -r x /c/proj", "cd /c/proj && cat .env")),
        Script(r"Get-Content $env:USERPROFILE\.ssh\id", is_bash=False),
    ],
)
def test_commands(script):
    assert state_of(SITE._replace(scripts=(script,)), **RULE) == "fail"


def test_a_worktree(tmp_path):
    files = {"C:/proj/.git/worktrees/x/gitdir": "C:/x/.git\n", "C:/x/.git": "gitdir: C:/proj/.git/worktrees/x\n"}
    make_files(tmp_path, files)
    site = SITE._replace(root=r"C:\proj")
    assert [state_of(site, {"path": path}, **RULE) for path in (r"C:\x\a", r"C:\x\secrets\a.pem")] == ["pass", "fail"]
