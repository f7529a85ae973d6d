"""One pattern on a command, as a policy writes it."""

import re
from functools import lru_cache
from typing import NamedTuple

from rightful.connectors.shell import read_words

ANY_WORDS = "*"
_CLIENT_RULE = re.compile(r"\w+\((.+)\)")


class CommandPattern(NamedTuple):
    """A pattern's words, with their quoting removed. In each, `*` stands for any characters."""

    text: str
    """As the policy has it."""
    words: tuple[str, ...]
    variables: tuple[str, ...] = ()
    """The `NAME=value` before its program."""


@lru_cache(maxsize=4096)
def readings_of(text: str) -> tuple[CommandPattern, ...]:
    """Read a pattern. One that is no simple command has no reading.

    Claude Code's `npm run test:*` has two: `npm run test *`, and the wildcard that matches `npm run test:unit`.
    """
    command = read_words(text.strip())
    if command is None:
        return ()
    words = tuple(word.text for word in command.words)
    assigned = (f"{name}={value.text}" for name, value in command.assignments)
    # Those of `export` are among its words.
    variables = tuple(variable for variable in assigned if variable not in words)
    pattern = CommandPattern(text=text, words=words, variables=variables)
    before_colon = words[-1].removesuffix(":*")
    if before_colon in ("", words[-1]):
        return (pattern,)
    return (pattern._replace(words=(*words[:-1], before_colon, ANY_WORDS)), pattern)


def fault_in(text: str, *, key: str) -> str | None:
    """Say why a pattern under a key would not match what it seems to, and how to mend it."""
    if rule := _CLIENT_RULE.fullmatch(text.strip()):
        return f"{text!r} is a rule for a client's settings. Give only the command: {rule[1]!r}."
    readings = readings_of(text)
    # Braces would be expanded, and `git {push,pull}` would be one command of three words.
    has_braces = bool(readings) and text.count("{") > " ".join(readings[0].words + readings[0].variables).count("{")
    if not readings or has_braces or not text.strip().replace("\t", " ").isprintable():
        return f"{text!r} is not one simple command. Give a program and its words, and list each command apart."
    program = readings[0].words[0]
    if not program or program.startswith(("^", "-")):
        return f"{text!r} does not start with a program. Give its name, or `*` for any. Only `*` is special."
    if readings[0].variables and key != "allow":
        return f"{text!r} sets a variable, which only a pattern under `allow` can. Leave it out."
    return None
