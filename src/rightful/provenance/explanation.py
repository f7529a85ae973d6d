"""The answer to `why`: a tree that people can read and programs can walk."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from rightful.provenance import diagrams

_COLUMN = 20


@dataclass(frozen=True)
class Explanation:
    """One line of the answer. `id` is the record behind it, and `facts` are that record's values."""

    label: str
    text: str
    id: str | None = None
    facts: Mapping[str, Any] = field(default_factory=dict)
    because: Sequence["Explanation"] = ()

    def walk(self) -> Iterator["Explanation"]:
        yield self
        for reason in self.because:
            yield from reason.walk()

    def lines(self, lead: str = "", indent: str = "") -> Iterator[str]:
        yield f"{lead + self.label + ' ':{_COLUMN}} {self.text}".rstrip()
        for reason in self.because:
            last = reason is self.because[-1]
            yield from reason.lines(indent + ("└─ " if last else "├─ "), indent + ("   " if last else "│  "))

    def mermaid(self) -> str:
        """A Mermaid flowchart, with an arrow from each line to its reasons."""
        return diagrams.mermaid(self)

    def dot(self) -> str:
        """The same diagram for Graphviz."""
        return diagrams.dot(self)

    def __str__(self) -> str:
        return "\n".join(self.lines())
