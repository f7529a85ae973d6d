"""Rules on paths reach a command's operands and redirections. The commands are only ever matched, never run."""

import json
import random

import pytest
from support.projects import make_files, site_in, state_of

from rightful.gate.paths import Script
from rightful.gate.paths.resolving import places_of
from rightful.gate.patterns.paths import Paths

DENY = ["**/.env", "secrets", "~/.ssh"]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    files = [".env", "README.md", "sub/a.py", "secrets/key", "src/a.py", "src/b.py", "docs/my notes.md", ".git/HEAD"]
    folder = make_files(tmp_path_factory.mktemp("project"), dict.fromkeys(files, "x") | {".gitignore": ".env\nsecrets"})
    (folder / "sub/link").symlink_to(folder / ".env")
    return folder


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))


def judge(project, command, **rule):
    return state_of(site_in(project), {"command": command}, **rule)


DENIED = [
    *("cat .env", "cat < .env", "cd sub && head ../.e*", "cp .env x", "echo x > .env", "cat src/../.ENV"),
    *("cat sub/link", "cat .{env,x}", "cat '.e'nv", "cat .[e]nv", "cat src/.e*", "cat sec*/*", "cat ~/.ssh/id"),
    *("cat $HOME/.ssh/id", 'cat "$PWD"/secrets/key', "cat $(pwd)/secrets/key", "f=.env; cat $f", "cat $X/.env"),
    *("for f in .e*; do cat $f; done", "echo .env | xargs cat", "cat $(echo .env)", "sudo sh -c 'cat .env'"),
    *("echo $(<.env)", "source .env", "node --env-file=.env a.js", "curl -d @.env x", "dd if=.env", "ls ~/.ssh"),
    *("python -c \"print(open('.env').read())\"", "python - <<'E'\nopen('secrets/key')\nE", "watch 'cat .env'"),
    *("git show HEAD:.env", "git -C sub diff ../secrets", "ENV_FILE=.env npm start", "sed -n p .env"),
    *("grep -r KEY .", "grep -rn KEY", "grep -r KEY --include='.e*' src", "grep -R KEY sub", "rg -uu KEY"),
    *("rg KEY -g .env", "rg --no-ignore KEY", "tar czf a.tgz .", "cp -r . /tmp/copy", "mv . ../b", "rm -r ."),
    *("find . -type f -exec cat {} +", "find . -name '.e*' | xargs cat", "find . -name .env -delete"),
    *("find . ! -name '*.py' -exec cat {} ';'", "cat .env '", "cd secrets; cat key"),
    *("grep -r KEY . --exclude='{.env,a}' --exclude-dir=secrets", "grep -r KEY --exclude=a/b --include='*.py' ."),
    "git apply <<'E'\n--- a/.env\n+++ b/.env\nE",
]
HARMLESS = [
    *('git commit -m "ignore .env"', r'grep -n "\.env" README.md', "git status", "true", "echo .env", "ls *"),
    *("echo .env >> .gitignore", "cat .env.example", "du -sh * .*", "cat src/*", "cat *.md", "cat $FILE"),
    *("rg KEY", "rg --hidden KEY", "git grep KEY", "grep -r KEY src sub", "grep -rn KEY --include='*.py' ."),
    *("grep -r KEY . --exclude=.env --exclude-dir=secrets", "tar czf a.tgz --exclude=.env --exclude secrets ."),
    *("find . -name '*.py' | xargs grep KEY", "find . -name '*.pyc' -delete", "find . -type f", "rm -r src"),
    *("python -c 'import secrets'", "cat > a.md <<'E'\nCopy .env and secrets\nE", "tar xf a.tgz -C ."),
    *("gh pr create --body 'Do not read .env'", "git add .", "git diff -- '*.py'", "npm test 2>&1 >/dev/null"),
]


@pytest.mark.parametrize("command", DENIED)
def test_a_command_that_touches_a_denied_path_is_denied(project, command):
    assert judge(project, command, deny=DENY) == "fail"


@pytest.mark.parametrize("command", HARMLESS)
def test_other_commands_are_left_to_the_mode(project, command):
    assert judge(project, command, deny=DENY) is None


def test_a_script_that_cannot_be_parsed_asks(project):
    assert judge(project, "cat README.md '", deny=DENY) == "ask"
    site = site_in(project, scripts=(Script(r"Get-Content .\secrets\key", is_bash=False),))
    assert [state_of(site, deny=DENY), state_of(site, deny=["**/.env"])] == ["fail", "ask"]


def test_deny_comes_before_ask_and_ask_before_allow(project):
    rule = {"allow": ["."], "ask": ["src", "**/.env"], "deny": ["src/a.py"]}
    states = [state_of(site_in(project), {"path": path}, **rule) for path in ("src/a.py", "src/b.py", "README.md")]
    assert states == ["fail", "ask", "pass"]
    assert judge(project, "cat .env src/a.py", **rule) == "fail"


@pytest.mark.parametrize(
    ("command", "state"),
    [
        *[(command, "pass") for command in ("cat src/a.py", "npm test", "cat src/a.py > src/c", "cd src && cat a.py")],
        *[(command, None) for command in ("cat README.md", "npm test > log", "npm test /etc", "cat $X", "rm src/a.py")],
    ],
)
def test_a_command_is_allowed_only_if_its_words_and_its_paths_are(project, command, state):
    assert judge(project, command, commands={"allow": ("cat *", "npm test *", "cd *")}, allow=["src"]) == state


def test_allowed_paths_alone_allow_no_command(project):
    assert judge(project, "sh src/a.py", allow=["."]) is None


def test_a_rule_that_only_denies_neither_holds_back_an_allowed_command_nor_allows_its_redirection(project):
    commands = {"allow": ("git status",)}
    assert judge(project, "git status", commands=commands, deny=DENY) == "pass"
    assert judge(project, "git status > ~/.bashrc", commands=commands, deny=DENY) is None


def test_an_editor_with_a_command_is_no_shell(project):
    assert state_of(site_in(project), {"command": "view", "path": "src/a.py"}, allow=["src"]) == "pass"
    assert state_of(site_in(project), {"command": "view", "filename": ".env"}, deny=DENY) == "unknown"


def test_little_is_stored_of_many_paths_and_it_still_decides(tmp_path):
    make_files(tmp_path, {f"{number}.txt": "" for number in range(300)})
    commands = {"allow": ("cat *",)}
    assert judge(tmp_path, "cat ./*", deny=["250.txt"]) == "fail"
    assert judge(tmp_path, "cat ./*", commands=commands, allow=["1*", "2*"]) is None
    places = places_of(Paths(deny=("250.txt",)), None, arguments={"command": "cat *"}, site=site_in(tmp_path))
    assert len(json.dumps(places)) < 6 * len(str(tmp_path)) + 200


def test_no_command_makes_the_rule_raise_or_forget_a_denied_file(project):
    chance = random.Random(21)
    words = [word for command in (*DENIED, *HARMLESS) for word in command.split()]
    words += ["", "[", "[z-a]", "{", "${", "${a:-", "~nobody-here/a", "\\", "**", "//", "a" * 5000, "-o", "!"]
    for _ in range(300):
        noise = " ".join(chance.choices(words, k=chance.randrange(1, 7)))
        assert judge(project, f"cat .env\n{noise}", deny=DENY) == "fail", noise


def test_the_environment_gives_only_paths(project, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "/s3cret")
    monkeypatch.setenv("OTHER", "s3cret")
    places = places_of(Paths(deny=("a",)), None, arguments={"command": "cat $API_TOKEN $OTHER"}, site=site_in(project))
    assert "s3cret" not in json.dumps(places)


def test_decisions_replay_without_the_disk(ledger, tmp_path):
    rule = {"mode": "allow", "paths": {"deny": ["**/.env"], "ask": ["docs"]}}
    project = make_files(tmp_path / "project", {"gate.yaml": json.dumps({"tools": {"sh": rule}}), "a/.env": ""})
    gate = ledger.gate(project / "gate.yaml", create=True)
    make_files(project, {"docs/not utf-8 \udcff": ""})
    commands = ("grep -r x .", "cat docs/*", "ls")
    verdicts = [gate.decide("sh", {"command": command}, site=site_in(project)) for command in commands]
    assert [verdict.outcome for verdict in verdicts] == ["deny", "ask", "allow"]
    assert "a/.env, which matches `**/.env`, and this call would reach it" in str(verdicts[0])
    (project / "a/.env").unlink()
    assert ledger.replay().ok


def test_under_mode_deny_a_person_is_asked_only_if_patterns_cover_the_whole_call(ledger, tmp_path):
    paths = {"allow": ["src"], "ask": ["docs"]}
    commands = {"allow": ["cat *"], "ask": ["rm *"]}
    tools = {"move": {"mode": "deny", "paths": paths}, "sh": {"mode": "deny", "paths": paths, "commands": commands}}
    gate = ledger.gate(make_files(tmp_path, {"gate.yaml": json.dumps({"tools": tools})}) / "gate.yaml", create=True)

    def outcome(tool, **arguments):
        return gate.decide(tool, arguments, site=site_in(tmp_path)).outcome

    assert [outcome("move", source="docs/a", destination=to) for to in ("src/a", "/etc/a")] == ["ask", "deny"]
    assert {outcome("sh", command=command) for command in ("cat docs/a", "rm src/a")} == {"ask"}
    assert {outcome("sh", command=command) for command in ("tee docs/a", "rm /etc/a", "cat docs/a b")} == {"deny"}


def test_a_site_that_asks_is_settled_as_the_mode_is_and_lifts_no_denial(ledger, tmp_path):
    (tmp_path / "gate.yaml").write_text("tools: {open: allow, shut: deny}")
    gate = ledger.gate(tmp_path / "gate.yaml", create=True)
    site = site_in(tmp_path, asks="It matters.")
    assert [gate.decide(tool, {}, site=site).outcome for tool in ("open", "shut")] == ["ask", "deny"]
    assert gate.decide("open", {}, site=site, confirmed="a client").outcome == "allow"
