"""A command's arguments, sorted into options and other words as getopt would."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from rightful.connectors.shell.model import Word


class Option(NamedTuple):
    """One option. `-rf` gives two."""

    name: str
    value: Word | None = None


class Arguments(NamedTuple):
    options: list[Option]
    others: list[Word]

    def has(self, names: str) -> bool:
        """Say whether any of some options, which are separated by spaces, is given."""
        return any(is_among(option.name, names.split()) for option in self.options)

    def values(self, names: str) -> list[Word]:
        """List the values given to some options, which are separated by spaces."""
        return [option.value for option in self.options if option.value and is_among(option.name, names.split())]


def is_among(name: str, names: Collection[str]) -> bool:
    """Say whether an option is one of some names. A long one may be cut short, as `--recur` is."""
    return name in names or (name.startswith("--") and any(known.startswith(name) for known in names))


def sort_arguments(words: Sequence[Word], *, valued: Collection[str], stops_early: bool = False) -> Arguments:
    """Sort arguments into options and other words.

    Args:
        words: The words after the program.
        valued: The options that take a value. Any other is taken to have none, unless it has an `=`.
        stops_early: Whether the first word that is no option ends the options, as it does for a wrapper.
    """
    arguments = Arguments([], [])
    remaining = iter(words)
    for word in remaining:
        if word.text == "--":
            break
        if word.text == "-" or not word.text.startswith("-"):
            arguments.others.append(word)
            if stops_early:
                break
            continue
        *flags, last = _options_in(word, valued)
        # Only a whole name takes the next word: `--color` must not pass for a longer option that has a value.
        if last.value is None and last.name in valued:
            last = Option(last.name, next(remaining, None))
        arguments.options.extend([*flags, last])
    arguments.others.extend(remaining)
    return arguments


def _options_in(word: Word, valued: Collection[str]) -> list[Option]:
    name, equals, _ = word.text.partition("=")
    if word.text.startswith("--") or name in valued:
        if equals and len(name) > 2:
            return [Option(name, word.without_start(len(name) + 1))]
        if not equals:
            return [Option(name)]
    options: list[Option] = []
    for length, letter in enumerate(word.text[1:], start=2):
        if f"-{letter}" in valued and length < len(word.text):
            return [*options, Option(f"-{letter}", word.without_start(length))]
        options.append(Option(f"-{letter}"))
    return options
