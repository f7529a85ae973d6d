"""Random shell scripts, and what a real bash runs for them.

The scripts name only the stub programs `p0` to `p3`, which log their words, and a few wrappers. Nothing else is on the
path, and bash runs in a scratch folder. No script has a `/`, a `.` or a `~`, so no change to one can lead out of it.
"""

import os
import shutil
import subprocess
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import count
from pathlib import Path
from random import Random
from typing import NamedTuple

from rightful.connectors.shell import Command, Script, Word

STUBS = ("p0", "p1", "p2", "p3")
_REAL = ("bash", "sh", "cat", "env", "nice", "timeout", "xargs")
_STUB = """#!/bin/sh
line="$(pwd -P)\037${0##*/}"
for word do line="$line\037$word"; done
printf '%s\036' "$line" >> "$LOG"
"""

_WORDS = (
    *("a", "-b", "c=d", "'e f'", '"g h"', "i\\ j", "''", "k#l", "\\;", "{m,n}", "{}", "o\\\np", "$'q\\tr'", "é", "1"),
    *("$v", '"$v"', "${v:-s}", "t*", "'$(p3)'", '"\\$(p3)"', "\\`p3\\`", '"u\'v"', "==", "!", "]", "$", "w\\\\", "p3"),
)
_WORDS_AROUND = (
    *("$(@)", '"$(@)"', "x$(@)y", "<(@)", "${v:-$(@)}", '"${v#$(@)}"', "$((1 + $(@)0))", "`%`", '"`%`"', "${v:-`%`}"),
    *("\"$(cat <<'E'\n%\nE\n)\"", '"$(cat <<E\n$(%)\nE\n)"', "\"${v:-'$(%)'}\""),
)
_REDIRECTIONS = (">out", "2>&1", "2> out", ">>out", "<<< a", "&>out", "<out", ">&2")
_STATEMENTS = (
    *("@; @", "@ && @", "@ || @", "@ | @", "@\n@", "@ & wait", "! %", "( @ )", "{ @; }", "{ @; } >out", "@ &&\n@"),
    *("if @; then @; else @; fi", "if ! %; then @; elif @; then @; fi", "for i in a $(%); do @; done", "% # @"),
    *("while @; do @; break; done", "case a in b) @;; a|c) @;; esac", "f() { @; }; f", "function g { @; }; g"),
    *("v=$(@)", "A=1 %", "export B=$(%)", "[ -n a ] && @", "[[ -n $(%) || a < b ]] && @", "time %", "command %"),
    *("cd d && @", "cd d; @", "cd none || @", "(cd d; @); @", "pushd d; @; popd; @", "for i in 1 2; do %; cd d; done"),
    *("env A=1 %", "nice -n 1 %", "timeout 9 %", "echo a | xargs %", "bash -c ^", "sh -c ^", "eval ^", "echo ^ | bash"),
    *("% <<E\n$(%) `%`\nE\n@", "% <<'E'\n$(%)\nE\n@", "% <<-E | %\n\t$(%)\n\tE\n@", "bash <<'E'\n%\nE\n@"),
    *("% <<E 2>&1 | % && %\nEa\n E\nE\n@", "% '<<E'\n%\nE\n@", "% # <<E\n%\nE\n@", "% <<E; % <<F\n%\nE\n%\nF\n@"),
    "for ((i = 0; i < 1; i++)); do @; done",
)
_NOISE = (*" \t\n\r;|()'\"\\`$#{}<=!", "\\\n", "\\ ", "$(", "&&", "\nE\n", " p3 ", "\nEp3\n", "${", "<<E ", "\u00a0")


def random_script(random: Random, *, noise: int = 0) -> str:
    """Make a valid script, and then add or drop some characters, which finds where two parsers differ."""
    script = _statement(random, depth=2)
    for _ in range(noise):
        position = random.randrange(len(script) + 1)
        if random.random() < 0.3:
            script = script[:position] + script[position + 1 :]
        else:
            script = script[:position] + random.choice(_NOISE) + script[position:]
    return script


def _statement(random: Random, *, depth: int) -> str:
    if depth <= 0 or random.random() < 0.2:
        return _simple(random, depth=depth)
    return _filled(random.choice(_STATEMENTS), random, depth=depth - 1)


def _simple(random: Random, *, depth: int) -> str:
    words = [random.choice(STUBS)]
    for _ in range(random.randrange(3)):
        if depth >= 0 and random.random() < 0.25:
            words.append(_filled(random.choice(_WORDS_AROUND), random, depth=depth - 1))
        else:
            words.append(random.choice(_WORDS))
    if random.random() < 0.15:
        words.insert(random.randrange(len(words) + 1), random.choice(_REDIRECTIONS))
    return " ".join(words)


def _filled(template: str, random: Random, *, depth: int) -> str:
    """Fill a template: `@` with a statement, `%` with a simple command, and `^` with a statement in quotes."""
    parts = []
    for character in template:
        if character == "@":
            parts.append(_statement(random, depth=depth))
        elif character == "%":
            parts.append(_simple(random, depth=depth))
        elif character == "^":
            parts.append("'" + _statement(random, depth=depth).replace("'", "'\\''") + "'")
        else:
            parts.append(character)
    return "".join(parts)


class Run(NamedTuple):
    """One start of a stub."""

    folder: str
    words: list[str]


class Sandbox:
    """A scratch folder in which bash finds the stubs."""

    def __init__(self, folder: Path) -> None:
        self.work = folder.resolve() / "work"
        self._programs = folder / "bin"
        self._logs = (folder / f"log-{number}" for number in count())
        (self.work / "d" / "d").mkdir(parents=True)
        (self.work / "out").touch()
        self._programs.mkdir()
        for name in STUBS:
            (self._programs / name).write_text(_STUB)
            (self._programs / name).chmod(0o755)
        for name in _REAL:
            (self._programs / name).symlink_to(shutil.which(name))

    def runs_of(self, script: str) -> list[Run]:
        """Run a script, and list the stubs that it started."""
        # A stub of an earlier script may still be running, so each has a log of its own.
        log = next(self._logs)
        log.touch()
        environment = {"PATH": str(self._programs), "LOG": str(log), "HOME": str(self.work), "LC_ALL": "C"}
        # Reading the output to its end also waits for what went to the background.
        subprocess.run(
            [self._programs / "timeout", "5", "bash", "--norc", "-c", "--", script],
            cwd=self.work,
            env=environment,
            input=b"",
            capture_output=True,
            check=False,
        )
        lines = os.fsdecode(log.read_bytes()).split("\036")[:-1]
        return [Run(folder, words) for folder, *words in (line.split("\037") for line in lines)]

    def unlisted(self, script: Script, runs: Sequence[Run]) -> list[Run]:
        """List the runs that no command of a reading accounts for, by its words and its folder."""
        return [run for run in runs if not any(self._accounts_for(command, run) for command in script.commands)]

    def _accounts_for(self, command: Command, run: Run) -> bool:
        return _may_give(command.words, run.words) and any(self._may_be(folder, run) for folder in command.folders)

    def _may_be(self, folder: Word, run: Run) -> bool:
        path = "." if folder.starts_at_home else folder.text
        return not folder.is_literal or os.path.normpath(self.work / path) == run.folder


def _may_give(words: Sequence[Word], texts: Sequence[str]) -> bool:
    """Say whether some words may be expanded to some texts."""
    if not words:
        return not texts
    word, *rest = words
    if word.may_split or word.kind == "glob":
        return any(_may_give(rest, texts[taken:]) for taken in range(len(texts) + 1))
    if not texts:
        return False
    fits = texts[0] == word.text if word.is_literal else fnmatchcase(texts[0], word.pattern)
    return fits and _may_give(rest, texts[1:])
