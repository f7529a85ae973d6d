"""The values that a script's words may have, as far as the script and the environment show them."""

import os
from itertools import islice, product
from string import Template

from rightful.connectors.shell import Script, Word
from rightful.core.redaction import may_name_a_secret
from rightful.gate.paths.disk import Disk
from rightful.gate.paths.globs import is_glob

_MAX_VALUES = 64
_MAX_DEPTH = 3


class Variables:
    """The variables of one script. Each may have any value that the script gives it, wherever that is."""

    def __init__(self, script: Script, disk: Disk) -> None:
        self._disk = disk
        self._assigned: dict[str, list[Word]] = {}
        for command in script.commands:
            for name, value in command.assignments:
                self._assigned.setdefault(name, []).append(value)

    def readings(self, word: Word, *, folder: str, depth: int = 0) -> list[Word]:
        """List the words that one may become. What is known only at run time stays an expansion."""
        if word.kind != "expansion" or depth == _MAX_DEPTH:
            return [word]
        forms = _with_and_without_default(word)
        if forms:
            return [found for form in forms for found in self.readings(form, folder=folder, depth=depth + 1)]
        template = Template(word.text)
        known = {name: self._values(name, folder=folder, depth=depth) for name in template.get_identifiers()}
        known = {name: values for name, values in known.items() if values}
        if not known:
            return [word]
        readings = []
        for values in islice(product(*known.values()), _MAX_VALUES):
            text = template.safe_substitute({name: value.text for name, value in zip(known, values, strict=True)})
            if "$" in text or "`" in text:
                readings.append(word._replace(text=text))
                continue
            parts = text.split() if word.may_split else []
            readings += [_known_word(part) for part in dict.fromkeys([text, *parts])]
        return readings

    def _values(self, name: str, *, folder: str, depth: int) -> list[Word]:
        values = []
        for value in self._assigned.get(name, ())[:_MAX_VALUES]:
            values += self.readings(value, folder=folder, depth=depth + 1)
        if name == "PWD":
            # The gate's own is not the agent's.
            return [*values, Word(folder)]
        inherited = os.environ.get(name, "")
        # A path may be stored, so only a variable that holds one is read.
        is_absolute = inherited.startswith("/") or (self._disk.is_windows and inherited[1:2] == ":")
        if is_absolute and not may_name_a_secret(name):
            values.append(Word(inherited))
        return values


def _with_and_without_default(word: Word) -> list[Word]:
    """Give `${A}/c` and `b/c` for `${A:-b}/c`, and nothing for a word that starts otherwise."""
    name, has_default, rest = word.text.removeprefix("${").partition(":-")
    if not (word.text.startswith("${") and has_default and name.isidentifier()):
        return []
    default, _, end = rest.partition("}")
    text = default + end
    return [word._replace(text=f"${{{name}}}{end}"), word._replace(text=text) if "$" in text else _known_word(text)]


def _known_word(text: str) -> Word:
    if is_glob(text):
        return Word(text, kind="glob", pattern=text)
    return Word(text)
