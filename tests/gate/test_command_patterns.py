"""The key `commands`. The commands here are only ever matched, never run."""

import json

import pytest

from rightful import BadInput
from rightful.gate.patterns.commands import Commands, match_command
from rightful.gate.policy import load_policy

RULE = Commands(
    allow=(
        *("git status", "git add *", "git commit *", "git diff *", "npm test *", "cat src/*", "echo *", "grep *"),
        *("find *", "wc *", "du *", "cd *", "printf *", "export *", "read *", "uv run *", "sudo apt update"),
        "CI=* make check",
    ),
    ask=("npm publish *",),
    deny=("git push *", "rm -rf *"),
)
MESSAGE = "\"$(cat <<'END'\nSay why `git push` fails (it's $HOME)\n\nrm -rf is gone\nEND\n)\""


def state_of(command, rule=RULE, **options):
    finding = match_command(rule, command, **options)
    return finding and finding.state


@pytest.mark.parametrize(
    "command",
    [
        *("git status", " git  'status'\n", "npm test", "npm test -- -t 'a; $b'", "cat src/a", "git status # rm -rf a"),
        *(f"git add . && git commit -m {MESSAGE}", 'git commit -m "Do not git push"', "grep -rn 'rm -rf' ."),
        *("npm test 2>&1 | grep -v ok", "npm test >/dev/null; git status", "(cd a && npm test) 2>/dev/null &"),
        *('git commit -m "$(git status)"', 'git commit --message="$x"', "echo $? git push", 'npm test "src/$x"'),
        *(
            "du -sh *",
            "npm test --only=*.js",
            "npm test -p[redacted] [redacted]",
            "git diff -- *.py",
            "wc -l < a",
            "for name in a b; do echo $name; done",
            "grep a <<< b",
        ),
        *("timeout 5 npm test", "bash -lc 'git status'", "find . -exec grep a {} +", "uv run python -m pytest"),
        *("sudo apt update", "CI=1 make check", ["git", "status"], ["/bin/bash", "-lc", "git status && npm test"]),
    ],
)
def test_a_command_is_allowed_when_each_part_is(command):
    assert state_of(command) == "pass"


@pytest.mark.parametrize(
    "command",
    [
        *("git status -s", "npm tests", "./git status", "cat src/../a", "cat src/.?/a", "cat src/a b", "", "# a"),
        *(f"npm test {rest}" for rest in ("; a", "&& a", "& a", "| a", "\na", "\n\\a", "$(a)", '"`a`"', "<(a)")),
        *("npm test \\'; a \\'", "echo ${x:-`a`}", "echo ${x#$(a)}", "grep b <<E\n`a`\nE", "grep b <<-E\n\t$(a)\nE"),
        *(f"echo a {rest}" for rest in ("> b", ">> b", "&> b", ">& b", ">| b", "2> b", "> $b", "< /dev/tcp/h/1")),
        *("{ echo a; } > b", "> b; git status", "git status < b", "timeout 5 echo a > b", "bash -c 'echo a > b'"),
        *("PATH=. npm test", "LD_PRELOAD=a git status", "PATH=.; npm test", "export PATH=.; npm test", "a=1 npm test"),
        *("env PATH=. npm test", "for PATH in .; do npm test; done", "printf -v PATH .; npm test", "path=.; npm test"),
        *("read PATH <<< .; npm test", "echo ${PATH:=.}", "echo $((PATH=1))", "make check", "CI=1 A=1 make check"),
        *("npm test $A", 'npm test "$A"', 'cat "src/$a"', "git commit -m $a", 'git commit -m "$a" "$a"', "find *"),
        *("git diff *", "npm() { echo a; }; npm test", "find . -exec touch a ';'", "sudo npm test", "./time npm test"),
        *(
            "uv run bash -c a",
            "sudo apt update; apt update",
            "bash a.sh",
            "echo npm test | bash",
            "nohup npm test",
            ["git status"],
        ),
        *("git stash push", "rm -r a", "rm -f a", "rm *.pyc", "git log $range", "npm run $task"),
        *("gh pr create --body 'then git push'", "python -c \"print('git push')\"", "sed 's/git push/a/' b"),
    ],
)
def test_nothing_rides_on_an_allowed_command(command):
    assert state_of(command) is None


@pytest.mark.parametrize(
    "command",
    [
        *("git push", "a; git push", "a\ngit push x", "echo $(git push)", "A=1 /bin/git -C x push", "g'i't pu\\sh"),
        *("git -c a=b push", "git -c 'a;b' push", "git 2>&1 push", "git \\\npush", "gi\\\nt push", "git subtree push"),
        *("git {push,a}", "$'\\x67it' push", "GIT.exe push", '"$bin/git" push', "git commit -m a && git push"),
        *("rm -Rf a", "rm -r --force a", "rm --recursive -f a", "/bin/rm -fr a", "rm -rfv a", "rm --rec --f a"),
        *("env rm x -rf", "sudo -u a nice -n 1 rm -rf b", "xargs -0 rm -rf", "find . -exec rm -rf {} +"),
        *("sh -c 'a; git push'", "eval git push", "echo 'git push' | sh", "bash <<E\ngit push\nE", "a() { git push; }"),
        *("ssh host git push", "ssh host 'cd a && git push'", "ssh host <<E\ngit push\nE", "docker exec c rm -Rf x"),
        *("watch -n 1 'git push'", "parallel rm -rf ::: a", "sudo --odd git push", "env -S 'git push'"),
        *("git rebase -x 'git push'", "git submodule foreach git push", "trap 'git push' EXIT", "git push; ("),
        *("python -c \"import os; os.system('git push')\"", "awk 'BEGIN { system(\"git push\") }'"),
        *(["git", "push"], ["bash", "-lc", "git push"], "npm publish; git push", "PAGER='rm -rf a' git log"),
    ],
)
def test_a_denied_command_is_denied_in_any_spelling(command):
    assert state_of(command) == "fail"


@pytest.mark.parametrize(
    "command",
    [
        *("npm test '", "if a", "$tool a", "$(a) b", 'eval "$a"', "curl a | sh", "source <(a)", "gi? push"),
        *("git $a", "git -C $a status", "git pu*", "rm $a b", "rm -r *", "rm -r ??", "ls | xargs git", "alias a=git"),
        *("git -c alias.p=a p", "echo ${a@P}", "a='b[$(c)]'; echo $((a))", "sh -c '[[ a || b ]]'"),
        *("echo a &>/dev/null b", "echo $'\\'; a #'", "coproc a", "( " * 30 + " a " + " )" * 30, "a;" * 3000),
    ],
    ids=lambda command: command[:30],
)
def test_what_cannot_be_checked_asks_unless_the_mode_denies(command):
    assert state_of(command) == "ask"
    assert state_of(command, denies_the_rest=True) is None


@pytest.mark.parametrize("command", [None, 7, [7], {"a": "b"}, "a\0", "a" * 100_001], ids=lambda value: str(value)[:9])
def test_what_is_no_command_is_refused(command):
    assert state_of(command) == "unknown"


def test_a_program_known_at_run_time_is_left_to_the_mode_when_nothing_is_denied():
    assert state_of("$tool a", Commands(allow=("*",))) is None


@pytest.mark.parametrize(
    ("pattern", "like", "unlike"),
    [
        ("git push --force *", ["git push -f", "git push a -uf", "git push a +main"], ["git push --force-with-lease"]),
        ("git push -f", ["git push --force", "git push --forc"], ["git push", "git commit -m 'push -f'"]),
        ("git push * main", ["git push a main", "git push -o main a main"], ["git push a b"]),
        ("git reset --hard", ["git reset a --har"], ["git reset --soft a"]),
        ("git branch -D *", ["git branch -D a", "git branch --delete --force a"], ["git branch -d a"]),
        ("git commit --no-verify", ["git commit -nm a"], ["git commit -m --no-verify", "git commit -mn"]),
        ("rm -rf /", ["rm -rf //", "rm -rf a /."], ["rm -rf /a"]),
        ("find * -delete", ["find . -delete"], ["find . -depth -type l -newer a"]),
        ("curl -X POST", ["curl -XPOST a", "curl --request=POST a"], ["curl a"]),
        ("/usr/bin/sudo *", ["sudo a"], ["echo sudo"]),
        ("ssh *", ["a ssh b", "a /usr/bin/ssh b", "a .venv/bin/ssh b"], ["a tests/ssh", "cargo test ssh", "man ssh"]),
        ("mkfs* *", ["mkfs.ext4 a", "docker exec c mkfs.ext4 a"], ["python mkfs_test.py", "gcc mkfs.c"]),
        ("deploy* *", ["python deploy_all.py", "watch scripts/deploy"], ["pytest deploy", "command -v deploy"]),
        ("rm -r *", ['rm -r "$a"'], ['rm "$a"', 'rm -f "$a"']),
        ("scripts/*", ["scripts/a"], ["ls"]),
        ("*.env*", ["cat a/.env.local"], ["cat a"]),
        ("psql -c 'drop table'", ["psql -c 'drop table a'"], ["psql -c 'select 1'"]),
        ("export AWS_*", ["export AWS_KEY=1"], ["export A=1"]),
    ],
)
def test_a_likeness_is_enough_to_deny(pattern, like, unlike):
    rule = Commands(deny=(pattern,))
    assert [state_of(command, rule) for command in like] == ["fail"] * len(like)
    assert [state_of(command, rule) for command in unlike] == [None] * len(unlike)


@pytest.mark.parametrize(("key", "state"), [("allow", "pass"), ("ask", "ask"), ("deny", "fail")])
def test_claude_codes_spelling_is_a_prefix(key, state):
    rule = Commands(**{key: ("git push:*", "npm run test:*")})
    for command in ("git push", "git push origin main", "npm run test -- a", "npm run test:unit"):
        assert state_of(command, rule) == state
    assert state_of("git pushy", rule) is None


def test_a_case_of_a_pattern_that_asks_may_be_allowed():
    rule = Commands(
        allow=("git *", "git push --dry-run *", "rm -rf dist", "rm -rf */cache", "rm -rf kept", "sudo *"),
        ask=("git push *", "git push --mirror *", "rm -r *", "sudo *"),
        deny=("rm kept",),
    )
    for command in ("git push --dry-run a", "rm -rf dist", "rm -rf ./dist/ a/cache"):
        assert state_of(command, rule) == "pass", command
    assert state_of("find . -name cache -exec rm -rf {} +", rule) != "ask"
    for command in (
        *("git push", "git push --dry-run; git push", "git push --dry-run --mirror", "git push --dry-run $a"),
        *("rm -rf dist src", "rm -rf dist/..", "rm -rf ../a/cache", "rm -rf dist $a", "xargs rm -rf dist", "sudo a"),
        *("sudo rm -rf dist", "ssh a rm -rf dist", "find . -name cache -o -name a -exec rm -rf {} +", "rm -rf /dist"),
    ):
        assert state_of(command, rule) == "ask", command
    assert state_of("rm -rf kept", rule) == "fail"


def test_asking_about_a_wrapper_covers_what_it_runs():
    assert state_of("sudo apt update", Commands(ask=("sudo *",)), denies_the_rest=True) == "ask"


def test_a_redirection_is_left_to_the_paths_when_they_see_it():
    assert state_of("echo a > b", paths_are_checked=True) == "pass"


@pytest.fixture
def policy_with(tmp_path):
    def write(mode, **commands):
        file = tmp_path / "gate.yaml"
        file.write_text(json.dumps({"tools": {"Bash": {"mode": mode, "commands": commands}}}))
        return file

    return write


@pytest.mark.parametrize(("mode", "other", "unclear"), [("allow",) * 2 + ("ask",), ("ask",) * 3, ("deny",) * 3])
def test_deny_comes_before_ask_allow_and_the_mode(ledger, policy_with, mode, other, unclear):
    gate = ledger.gate(policy_with(mode, allow=["git *"], ask=["git push *"], deny=["git push -f"]), create=True)
    expected = {
        "git push --force": "deny",
        "git status && git push": "ask",
        "git status": "allow",
        "make": other,
        "git push && make": unclear,
        "git '": unclear,
    }
    assert {command: gate.check("Bash", {"command": command}).outcome for command in expected} == expected


@pytest.mark.parametrize(
    ("pattern", "says"),
    [
        ("Bash(git push:*)", "Give only the command: 'git push:\\*'"),
        *((text, "one simple command") for text in ("a | b", "a > b", "rm $HOME", "git {push,pull}", "", "for *")),
        *((text, "does not start with a program") for text in ("^git push", "--force")),
        ("A=1 git push", "only a pattern under `allow`"),
    ],
)
def test_a_pattern_that_would_match_nothing_is_refused(policy_with, pattern, says):
    with pytest.raises(BadInput, match=says):
        load_policy(policy_with("allow", deny=[pattern]))


def test_a_policy_without_ask_keeps_its_version(policy_with):
    # As release 0.1.0 gives it.
    version = "547be084218e2fa1e9d69877802472be7440b0a06313922a13b37142db10bf15"
    assert load_policy(policy_with("ask", allow=["ls *"], deny=["git push *"])).version == version


def test_a_pattern_that_asks_does_not_overrule_a_pin(ledger, tmp_path):
    rule = {"mode": "allow", "definition": "0" * 64, "commands": {"ask": ["git push *"]}}
    (tmp_path / "gate.yaml").write_text(json.dumps({"tools": {"Bash": rule}}))
    gate = ledger.gate(tmp_path / "gate.yaml", create=True)
    assert gate.check("Bash", {"command": "git push"}).outcome == "deny"


def test_a_secret_in_an_allowed_command_does_not_bar_it(ledger, policy_with):
    gate = ledger.gate(policy_with("deny", allow=["deploy *"], deny=["rm -rf *"]), create=True)
    assert gate.check("Bash", {"command": "deploy --password hunter2hunter2 --token=s3cr3t0s3cr3t"}).outcome == "allow"


def test_a_credential_that_comes_from_the_shell_does_not_bar_a_command(ledger, policy_with):
    gate = ledger.gate(policy_with("allow", deny=["git push *"]), create=True)
    expected = {
        'curl -H "Authorization: Bearer $TOKEN" localhost': "allow",
        'curl -H "Authorization: Bearer $(git push)" localhost': "deny",
    }
    assert {command: gate.check("Bash", {"command": command}).outcome for command in expected} == expected
    assert gate.check("Bash", {"command": "TOKEN=$(cat token) make"}).outcome != "deny"
