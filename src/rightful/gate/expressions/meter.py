"""The bounds on working out a rule. They count work and never time, so a replay gives the same answer."""

from typing import Any

MAX_STEPS = 2_000_000
"""A step is about one node of a rule's tree, or one item of a list."""
MAX_ITEMS = 100_000
MAX_CHARACTERS = 5_000_000
CHARACTERS_PER_STEP = 64


class Problem(Exception):
    """A rule cannot be worked out. The agent reads why, so the reason never holds a value of the data.

    Attributes:
        predicate: What is wrong, such as `divides by zero`.
        subject: The part of the rule that it is said of. If that is None, the interpreter fills in where it was.
    """

    def __init__(self, predicate: str, *, subject: str | None = None) -> None:
        self.predicate = predicate
        self.subject = subject

    def __str__(self) -> str:
        if self.subject:
            return f"{self.subject} {self.predicate}"
        return self.predicate


class Meter:
    """Counts the steps of one evaluation."""

    steps_left = MAX_STEPS
    patterns: frozenset[str] = frozenset()
    """The patterns whose compiling has been counted."""

    def spend(self, steps: int) -> None:
        """Count some steps before they are taken, or raise Problem if that passes the bound."""
        self.steps_left -= steps
        if self.steps_left < 0:
            raise Problem(f"takes more than {MAX_STEPS:,} steps", subject="the rule")

    def spend_on_text(self, length: int) -> None:
        """Count one pass over a text."""
        self.spend(1 + length // CHARACTERS_PER_STEP)

    def spend_on_search(self, text: str, part: str) -> None:
        """Count a search in a text, which at worst compares the part at each position."""
        self.spend_on_text(len(text) * (1 + len(part) // 32) + len(part))

    def spend_on_new_text(self, length: int) -> None:
        """Count the building of a text, or raise Problem if it is too long."""
        if length > MAX_CHARACTERS:
            raise Problem(f"builds a text of more than {MAX_CHARACTERS:,} characters")
        self.spend_on_text(length)

    def spend_on_new_list(self, length: int) -> None:
        """Count the building of a list, or raise Problem if it is too long."""
        if length > MAX_ITEMS:
            raise Problem(f"builds a list of more than {MAX_ITEMS:,} items")
        self.spend(1 + length // 4)

    def note(self, what: str, value: Any) -> None:
        """Hear that an operation depended on the whole of a value. Only the meter in `readings.py` keeps it."""
