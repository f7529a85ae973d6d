"""A pattern under `allow` that spells out a case of one under `ask` is an exception to it.

So `rm -rf dist` is one to `rm -r *`, and `git *` is none to `git push *`. There is no exception to `deny`.
"""

import re
from collections.abc import Sequence

from rightful.connectors.shell import Command, Script, Word, command_of
from rightful.gate.patterns.command_allowing import allowing_pattern
from rightful.gate.patterns.command_likeness import Likeness, likeness_of
from rightful.gate.patterns.command_text import ANY_WORDS, CommandPattern

_FIND_BY_NAME = re.compile(r"find \. (?:-type d )?-name (\S+) (?:-type d )?(?:-prune )?-exec rm -\w+ \{\} [+;]")


def without_exceptions(script: Script, asking: CommandPattern, allowing: Sequence[CommandPattern]) -> Script:
    """Leave out of a script the commands that are exceptions to a pattern under `ask`."""
    exceptions = [pattern for pattern in allowing if _is_case_of(pattern, asking) and not _is_case_of(asking, pattern)]
    if not exceptions:
        return script
    kept = [
        command
        for command in script.commands
        if not all(allowing_pattern(part, exceptions) for part in _one_for_each_file(command))
    ]
    return script._replace(commands=tuple(kept))


def _is_case_of(narrow: CommandPattern, wide: CommandPattern) -> bool:
    words = [Word(text) for text in narrow.words if text != ANY_WORDS]
    return bool(words) and likeness_of(command_of(words), wide) is Likeness.LIKE


def _one_for_each_file(command: Command) -> list[Command]:
    """Give `rm -r a` and `rm -r b` for `rm -r ./a b/`. Any other program is left as it is."""
    files = [operand.word for operand in command.operands]
    if command.program != "rm" or not files:
        return [command]
    start = [word for word in command.words if word not in files]
    return [command._replace(words=(*start, _plainly(file, command))) for file in files]


def _plainly(file: Word, command: Command) -> Word:
    """Drop a file's `./` and last slash. For the `{}` of a `find` that goes by one name, give `*/NAME`."""
    if command.wrapper and (search := _FIND_BY_NAME.fullmatch(command.wrapper.text)):
        is_plain = all(word.is_literal for word in command.wrapper.words)
        return Word(f"*/{search[1]}") if is_plain else file
    return file._replace(text=file.text.removeprefix("./").removesuffix("/"))
