"""A search is judged by the files that it would read, and by those that its glob is meant for."""

import random
import subprocess

import pytest
from support.projects import make_files, site_in, state_of

from rightful.gate.paths import Search, disk
from rightful.gate.paths.searches import Reach, Sieve, Walk
from rightful.gate.patterns.paths import Cover

RULE = {"allow": ["."], "deny": ["**/.env", "**/*.pem", "config/secrets.json"]}


@pytest.fixture
def project(tmp_path):
    files = dict.fromkeys((".git/HEAD", ".env", "src/a.py", "venv/ca.pem", "config/a.json"), "")
    return make_files(tmp_path, files | {".gitignore": ".env\n/venv/\n"})


def judge(project, *search, **members):
    return state_of(site_in(project, searches=(Search(*search, **members),)), **RULE)


@pytest.mark.parametrize("lists_only", [False, True])
@pytest.mark.parametrize("glob", [".env", ".env*", "**/.e*", "*.pem", "*.{py,pem}", "config/sec*", "../.env"])
def test_a_glob_that_is_meant_for_a_denied_file_is_denied_though_there_is_none(tmp_path, glob, lists_only):
    assert judge(tmp_path, ".", glob, lists_only=lists_only) == "fail"


@pytest.mark.parametrize("glob", [None, "*.py", "*.json", "**/*.{ts,tsx}", "!*.md", "*.py,*.md", "src/**"])
def test_an_ordinary_search_passes(project, glob):
    assert judge(project, ".", glob) == "pass"


def test_a_search_that_would_read_a_denied_file_is_denied(project):
    # A glob wins over .gitignore.
    assert [judge(project, ".", glob) for glob in ("*", "*nv", "*.py *nv")] == ["fail"] * 3
    assert judge(project, "venv") == judge(project, ".", skips_ignored=False) == "fail"
    make_files(project, {"config/secrets.json": ""})
    assert [judge(project, ".", glob) for glob in (None, "*.json", "*.py", "!secrets.json")] == [
        *("fail", "fail", "pass", "pass")
    ]


def test_an_ignore_file_counts_only_where_ripgrep_heeds_it(project):
    make_files(project, {".ignore": "!.env"})
    assert judge(project) == "fail"
    (project / ".ignore").unlink()
    (project / ".git").rename(project / "old")
    assert judge(project) == "fail"


def test_a_listing_of_everything_passes_and_one_outside_the_project_does_not(project):
    assert judge(project, ".", "**/*", lists_only=True) == "pass"
    assert [judge(project, ".", glob, lists_only=True) for glob in ("../*", "/etc/*.conf", "{a,../b}/*")] == [None] * 3


def test_a_glob_that_leads_out_of_the_folder_is_followed(project):
    assert [judge(project, "src", glob) for glob in ("../venv/*", f"{project}/venv/*", "../config/*")] == [
        *("fail", "fail", "pass")
    ]


def test_a_folder_too_large_to_check_asks(project, monkeypatch):
    monkeypatch.setattr(disk, "MAX_ENTRIES", 3)
    assert judge(project) == "ask"


def test_what_is_ignored_is_what_git_ignores(tmp_path):
    chance = random.Random(21)
    names = ["a", "b", "ab", ".e", "a.x"]
    globs = [*names, "*", "a*", "*.x", "?", "**", "[ab]", "[!a]*"]

    def line():
        glob = "/".join(chance.choices(globs, k=chance.choice([1, 1, 1, 2, 3])))
        return chance.choice(["", "", "", "!", "/", "#"]) + glob + chance.choice(["", "", "/", " "])

    files = {}
    for case in range(40):
        for _ in range(10):
            folders = chance.choices(names[:3], k=chance.randrange(3))
            files["/".join([str(case), *folders, chance.choice(names[3:])])] = ""
        for folder in ("", "a/"):
            files[f"{case}/{folder}.gitignore"] = "\n".join(line() for _ in range(3))
    project = make_files(tmp_path / "project", files)
    alone = {"HOME": str(tmp_path), "GIT_CONFIG_NOSYSTEM": "1", "PATH": "/usr/bin:/bin:/usr/local/bin"}
    subprocess.run(["git", "init", "-q"], cwd=project, env=alone, check=True)
    listed = subprocess.check_output(["git", "ls-files", "-o", "--exclude-standard"], cwd=project, env=alone, text=True)

    machine = disk.Disk(site_in(project))
    read = Walk(machine, machine.root, Reach(skips_ignored=True)).files(Sieve([Cover("", (), ("**",))]))
    ours = {path.removeprefix(f"{machine.root}/") for path in read if "/.git/" not in path}
    assert ours == set(listed.splitlines())
    assert 50 < len(ours) < len(files) - 50
