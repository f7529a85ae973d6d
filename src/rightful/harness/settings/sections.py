"""An object in a settings file, with typed access to its members.

A value of the wrong type is refused by its place. It is never quoted, since it may be a secret.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from rightful.core.errors import BadInput


@dataclass(frozen=True, kw_only=True)
class Section:
    """A whole settings file, or an object within one. A member that is missing or null reads as empty.

    Attributes:
        values: The object's members.
        format: The name of the file's format.
        source: The file's path.
        place: The keys that lead to the object, each followed by a dot.
    """

    values: dict[str, Any]
    format: str
    source: str
    place: str = ""

    def __getitem__(self, key: str) -> "Section":
        values = self._member(key, expected=dict, described_as="an object")
        return replace(self, values=values or {}, place=f"{self.place}{key}.")

    def sections(self, key: str) -> list["Section"]:
        """Read a list of objects."""
        sections = []
        for index, values in enumerate(self._list(key, expected=dict, described_as="a list of objects")):
            sections.append(replace(self, values=values, place=f"{self.place}{key}[{index}]."))
        return sections

    def texts(self, key: str) -> list[str]:
        """Read a list of texts."""
        return self._list(key, expected=str, described_as="a list of texts")

    def flag(self, key: str) -> bool | None:
        """Read true or false, or None if the file does not say."""
        value: bool | None = self._member(key, expected=bool, described_as="true or false")
        return value

    def choice(self, key: str, choices: Sequence[str]) -> str | None:
        """Read one of some words, or None if the file does not say."""
        value: str | None = self.values.get(key)
        if value is not None and value not in choices:
            raise self.error(key, f"must be one of {', '.join(choices)}.")
        return value

    def is_set(self, key: str) -> bool:
        """Tell whether a member of any type is present, and is not false, zero or empty."""
        return bool(self.values.get(key))

    def error(self, key: str, problem: str) -> BadInput:
        """Make the error for a member. `problem` continues a sentence that starts with its place."""
        message = f"{self.source}, read as {self.format}: `{self.place}{key}` {problem}"
        return BadInput("bad-settings", message, file=self.source)

    def _member(self, key: str, *, expected: type, described_as: str) -> Any:
        value = self.values.get(key)
        if value is not None and not isinstance(value, expected):
            raise self.error(key, f"must be {described_as}.")
        return value

    def _list(self, key: str, *, expected: type, described_as: str) -> list[Any]:
        elements: list[Any] = self._member(key, expected=list, described_as=described_as) or []
        if not all(isinstance(element, expected) for element in elements):
            raise self.error(key, f"must be {described_as}.")
        return elements
