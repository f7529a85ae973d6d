"""A JSON value that knows its place."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Malformed(Exception):
    """Its text is the place and the fault. `read_transcripts` adds the file and the format."""


@dataclass(frozen=True, slots=True)
class Node:
    """A missing member is a node whose value is None. A value of the wrong type is `Malformed`."""

    value: Any
    place: str = "$"

    def __getitem__(self, key: str) -> "Node":
        if self.value is not None and not isinstance(self.value, dict):
            raise self.fault("should be an object")
        return Node(self.get(key), f"{self.place}.{key}")

    def __bool__(self) -> bool:
        return self.value is not None

    def get(self, key: str) -> Any:
        return self.value.get(key) if isinstance(self.value, dict) else None

    def has(self, *keys: str) -> bool:
        return any(self.get(key) is not None for key in keys)

    def word(self, key: str) -> str:
        """The member if it is text, and otherwise empty."""
        return found if isinstance(found := self.get(key), str) else ""

    def first(self, *keys: str) -> "Node":
        return self[next((key for key in keys if self.has(key)), keys[0])]

    def elements(self) -> list["Node"]:
        if self.value is not None and not isinstance(self.value, list):
            raise self.fault("should be a list")
        return [Node(each, f"{self.place}[{index}]") for index, each in enumerate(self.value or ())]

    def name(self) -> str:
        if type(self.value) not in (str, int) or self.value == "":
            raise self.fault("should be a name or an id" if self else "is missing")
        return str(self.value)

    def time(self, per_second: int = 1000) -> datetime | None:
        """From ISO 8601, or from a count since 1970."""
        value = self.value
        if value in (None, "", 0, "0"):
            return None
        try:
            if isinstance(value, str) and not value.isdigit():
                found = datetime.fromisoformat(value)
                return found.astimezone(UTC) if found.tzinfo else found.replace(tzinfo=UTC)
            return _EPOCH + timedelta(microseconds=int(value) * 10**6 // per_second)
        except (OverflowError, TypeError, ValueError):
            raise self.fault("should be a time") from None

    def fault(self, what: str) -> Malformed:
        return Malformed(f"{self.place} {what}")
