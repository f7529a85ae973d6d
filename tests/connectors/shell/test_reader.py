"""The reading of shell scripts. Only those of the last test are run, and they name nothing but stubs."""

from random import Random

import pytest
from support.shell_scripts import Sandbox, random_script

from rightful.connectors.shell import Word, read_script


def commands_in(text):
    script = read_script(text)
    assert script.problem is None
    return [command.text for command in script.commands if command.words]


def last(text):
    script = read_script(text)
    assert script.problem is None
    return script.commands[-1]


@pytest.mark.parametrize(
    ("text", "commands"),
    [
        ("a 1 && b | c; d & e", ["a 1", "b", "c", "d", "e"]),
        ("a && b > f c", ["a", "b c"]),
        ("ec\\\nho \\  x\n\\b", ["echo   x", "b"]),
        ("a `b` `c \\`d\\``", ["b", "d", "c `d`", "a `b` `c \\`d\\``"]),
        ("if a; then for i in $(b); do c; done; fi", ["a", "b", "c"]),
        ("case $(a) in b|c) d;; esac", ["a", "d"]),
        ("a <<E 2>&1 | b\n$(c ')')\nE_\nE\ne", ["c )", "a", "b", "e"]),
        ("a <<'E'; b\n$(c)\n E\nE\nd", ["a", "b", "d"]),
        ("a 'b <<E\nc\nE\n'", ["a b <<E\nc\nE\n"]),
        ("sudo -u x env A=1 timeout 5 a", ["sudo -u x env A=1 timeout 5 a", "env A=1 timeout 5 a", "timeout 5 a", "a"]),
        ("uv run --with x python -m a", ["uv run --with x python -m a", "python -m a", "a"]),
        ("command -v a", ["command -v a"]),
        (["bash", "-lc", "a 'b c'"], ["bash -lc a 'b c'", "a b c"]),
        (["a", "$(b);"], ["a $(b);"]),
    ],
)
def test_every_command_is_listed(text, commands):
    assert commands_in(text) == commands


def test_a_word_says_what_is_known_of_it():
    assert last("""a 'b*' '['c* "$d/e" $f ~/g '~' {h,i}""").words[1:] == (
        Word("b*"),
        Word("[c*", "glob", "[[]c*"),
        Word("$d/e", "expansion", "*/e"),
        Word("$f", "expansion", "*", may_split=True),
        Word("~/g", starts_at_home=True),
        Word("~"),
        Word("h"),
        Word("i"),
    )


def test_assignments_and_redirections_are_no_words():
    command = last("A='1 2' <in b 2>&1 >/dev/null >>out c")
    assert command.text == "b c"
    assert command.assignments == (("A", Word("1 2")),)
    assert [redirection.use for redirection in command.redirections] == ["read", "text", "text", "write"]


@pytest.mark.parametrize(
    ("text", "folders"),
    [
        ("cd a && x", {"a"}),
        ("cd a; x", {".", "a"}),
        ("cd a || x", {"."}),
        ("(cd a); cd b & x", {"."}),
        ("cd a && cd /b && git -C c status", {"/b/c"}),
        ("cd && x", {"~"}),
        ("while a; do cd b && x; done", {".", "b", "$(pwd)"}),
    ],
)
def test_a_command_knows_where_it_may_run(text, folders):
    assert {folder.text for folder in last(text).folders} == folders


@pytest.mark.parametrize(("text", "is_left"), [("a &", True), ("(a; b) &", True), ("nohup a", True), ("a & b", False)])
def test_a_command_knows_whether_it_is_left_running(text, is_left):
    assert last(text).in_background is is_left


@pytest.mark.parametrize(
    ("text", "uses"),
    [
        ("grep -A 2 a b", {"2": "text", "a": "text", "b": "read"}),
        ("grep -re a --include '*.py'", {"a": "text", "*.py": "filter", ".": "search"}),
        ("sed -n 1,2p a", {"1,2p": "text", "a": "read"}),
        ("sed -i.bak -e 's|a|b|' c", {"s|a|b|": "text", "c": "write"}),
        ("sed 's/a/b/w c' d", {"s/a/b/w c": "unknown", "d": "read"}),
        ("awk '{print > \"a\"}' b", {'{print > "a"}': "unknown", "b": "read"}),
        ("sort --out=a b", {"a": "write", "b": "read"}),
        ("cp a/b c", {"a/b": "read", "c": "write", "c/b": "write"}),
        ("mv a b", {"a": "remove", "b": "write", "b/a": "remove"}),
        ("find a -name b -delete", {"a": "remove", "b": "filter"}),
        ("git commit -am a", {"a": "text"}),
        ("git diff --output=a b", {"a": "write", "b": "read"}),
        ("git clean -fd", {".": "remove"}),
        ("du -sh *", {"*": "list"}),
        ("other a --b=c -odd", {"a": "unknown", "c": "unknown", "-odd": "unknown"}),
    ],
)
def test_a_program_says_what_it_does_with_its_words(text, uses):
    assert {operand.word.text: operand.use for operand in last(text).operands} == uses


@pytest.mark.parametrize(
    "text",
    [
        *("a '", "a '<<E '\nb\nE", "a <<E", "a $(b <<E)\nc\nE", "a <<E\nE\\\n\nb\nE", "a $(b)#c; d)", "time { a; }"),
        *("a" * 100_001, "a|" * 40_000, "a=(" * 30_000, "$(" * 500 + ")" * 500, "eval " * 50 + "a", "a\0"),
    ],
    ids=lambda text: repr(text[:16]),
)
def test_what_is_unclear_or_too_large_is_not_read(text):
    assert not read_script(text).is_whole


def test_whatever_bash_runs_is_listed(tmp_path, full_size):
    random = Random(0)
    sandbox = Sandbox(tmp_path)
    compared = 0
    scripts = 400 if full_size else 100
    for index in range(scripts):
        text = random_script(random, noise=index % 3)
        script = read_script(text)
        if script.is_whole and not any(command.is_dynamic for command in script.commands):
            runs = sandbox.runs_of(text)
            assert sandbox.unlisted(script, runs) == [], text
            compared += len(runs)
    assert compared > (300 if full_size else 50)
