"""The manual's examples run, in order, each page in an empty folder, and each of its links leads somewhere.

In a `console` block, each `$` line runs in a shell and must succeed, unless it ends in `# exits N`. The lines after it
must appear in its output, where `…` stands for anything. A block that starts with `# NAME.EXT` is saved as that file.
The README runs the installed command and a new Python. For speed, the other pages fork from one that has started.

A link's anchor is an `<a id>`, or a heading as GitHub spells it: `## Why, and when` is `#why-and-when`.
"""

import os
import re
import signal
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
import typer.main
from support import require_program

from rightful.cli import app

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
DOCS = ROOT / "docs"
GENERATED_PAGES = sorted((DOCS / "reference").glob("*.md"))
PAGES = [README, *sorted(set(DOCS.rglob("*.md")).difference(GENERATED_PAGES))]
"""The pages that are written by hand. Only these count as documenting a command."""


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.fixture
def process_group():
    """A page may leave a server running. It is ended with the group."""
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, process_group=0) as leader:
        yield leader.pid
        os.killpg(leader.pid, signal.SIGKILL)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_examples_run(page, tmp_path, process_group, warm_commands):
    text = page.read_text("utf-8")
    for program in ["bash", *re.findall(r"^\$ .*?\b(awk|curl|git) ", text, re.MULTILINE)]:
        require_program(program)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    path = path if page == README else f"{warm_commands.folder}{os.pathsep}{path}"
    options = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "capture_output": True, "encoding": "utf-8"}
    options["process_group"] = process_group
    python = [sys.executable, "-c"] if page == README else [warm_commands.folder / "python-block"]
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if named := re.match(r"# ([\w-]+\.\w+)\n", block):
            (tmp_path / named[1]).write_text(block[named.end() :], "utf-8")
        elif language == "python":
            done = subprocess.run([*python, block], **options)
            assert done.returncode == 0, done.stderr
        elif language == "console":
            for command, *expected in (step.splitlines() for step in re.split(r"(?m)^\$ ", block)[1:]):
                done = subprocess.run(["bash", "-o", "pipefail", "-c", command], **options)
                assert done.returncode == int((re.findall(r"# exits (\d)$", command) or [0])[0]), (command, done.stderr)
                for line in expected:
                    assert re.search(".*".join(map(re.escape, line.split("…"))), done.stdout + done.stderr), done.stdout


def without_code_blocks(text):
    return re.sub(r"(?ms)^ *(`{3,})[^`\n]*\n.*?^ *\1$", "", text)


def links_in(text):
    """List the targets of a page's links and pictures, except those on other hosts."""
    prose = re.sub(r"(`+).+?\1", "", without_code_blocks(text))
    targets = re.findall(r"\]\(([^)\s]+)", prose)
    targets += re.findall(r"(?m)^\[[^]]+\]: (\S+)", prose)
    targets += re.findall(r'<\w+ [^>]*?(?:src|href)="([^"]+)"', prose)
    return [target for target in targets if not re.match(r"https?:|mailto:", target)]


@cache
def anchors_of(page):
    text = without_code_blocks(page.read_text("utf-8"))
    anchors = set(re.findall(r'<a id="(.+?)">', text))
    for heading in re.findall(r"(?m)^#+ (.+)", text):
        words = re.sub(r"\]\([^)]*\)|</?a\b[^>]*>", "", heading)
        anchors.add(re.sub(r"[^\w -]", "", words.lower()).replace(" ", "-"))
    return anchors


def broken_links(page):
    broken = []
    for link in dict.fromkeys(links_in(page.read_text("utf-8"))):
        path, _, anchor = link.partition("#")
        target = page.parent / (path or page.name)
        if not target.exists():
            broken.append(f"{link}: no such file")
        elif anchor and target.suffix == ".md" and anchor not in anchors_of(target.resolve()):
            broken.append(f"{link}: no such anchor")
    return broken


@pytest.mark.parametrize("page", [*PAGES, *GENERATED_PAGES, ROOT / "CHANGELOG.md"], ids=name_of)
def test_links_resolve(page):
    assert broken_links(page) == []


def test_a_missing_file_or_anchor_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "## `why`, and when\n"
        "```python\n# Comment\nrules[0](call)\n```\n"
        "[a](#why-and-when) `[b](code.md)` [c](#comment) [`d`](gone.md) ![e](gone.png) [f](page.md#why)\n"
    )
    assert broken_links(page) == [
        "#comment: no such anchor",
        "gone.md: no such file",
        "gone.png: no such file",
        "page.md#why: no such anchor",
    ]


def commands(group, prefix="rightful"):
    for name, command in group.commands.items():
        yield from (
            commands(command, f"{prefix} {name}") if hasattr(command, "commands") else [(f"{prefix} {name}", command)]
        )


def test_every_command_is_in_the_manual_takes_json_and_shows_an_example():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    for name, command in commands(typer.main.get_command(app)):
        assert f"$ {name}" in manual
        assert name in command.help
        assert any("--json" in parameter.opts for parameter in command.params), name
