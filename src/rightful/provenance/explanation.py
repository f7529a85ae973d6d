"""The answer to `why`: a tree that people can read and programs can walk."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from rightful.provenance import diagrams

_LABEL_WIDTH = 20


@dataclass(frozen=True)
class Explanation:
    """One line of the answer, with the lines below it. Printing it shows the whole tree.

    Attributes:
        label: What the line is about, such as `signal`.
        text: What there is to say of it.
        id: The IRI of the record behind the line, if there is one.
        facts: That record's values.
        because: The lines below it, which are its reasons.
    """

    label: str
    text: str
    id: str | None = None
    facts: Mapping[str, Any] = field(default_factory=dict)
    because: Sequence["Explanation"] = ()

    def walk(self) -> Iterator["Explanation"]:
        """Go through the tree in the order in which it is printed.

        Returns:
            This line, and then every line below it.
        """
        yield self
        for reason in self.because:
            yield from reason.walk()

    def lines(self, lead: str = "", indent: str = "") -> Iterator[str]:
        """Draw the tree as text.

        Args:
            lead: What to put before the first line.
            indent: What to put before each of the others.

        Returns:
            The lines, without line ends.
        """
        heading = f"{lead}{self.label} "
        yield f"{heading:{_LABEL_WIDTH}} {self.text}".rstrip()
        for reason in self.because:
            if reason is self.because[-1]:
                yield from reason.lines(lead=indent + "└─ ", indent=indent + "   ")
            else:
                yield from reason.lines(lead=indent + "├─ ", indent=indent + "│  ")

    def mermaid(self) -> str:
        """Draw the tree for Mermaid.

        Returns:
            A flowchart, with an arrow from each line to its reasons.
        """
        return diagrams.mermaid(self)

    def dot(self) -> str:
        """Draw the tree for Graphviz.

        Returns:
            The same diagram as `mermaid` gives, in the DOT language.
        """
        return diagrams.dot(self)

    def __str__(self) -> str:
        return "\n".join(self.lines())
