"""The term tree: which operator was applied to what. It forgets identities, results and a window's blocks."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from rightful.algebra import records
from rightful.core.iris import Iri
from rightful.core.records import Record

_WIDTH = 100


@dataclass(frozen=True, order=True)
class TraceTerm:
    """An operator and what it was applied to, such as `Admit(Event(RawData), RawData)`.

    Attributes:
        operator: The operator's name. What no operator made, such as an event or a window, goes by its class.
        arguments: The terms that it was applied to, each one once.
        count: How many times this term stands among its parent's arguments.
    """

    operator: str
    arguments: tuple["TraceTerm", ...] = ()
    count: int = 1

    @property
    def _head(self) -> str:
        if self.count == 1:
            return self.operator
        return f"{self.count:,} × {self.operator}"

    @cached_property
    def _one_line(self) -> str | None:
        """The whole term, or None if it does not fit on a line."""
        parts = []
        for argument in self.arguments:
            if argument._one_line is None:
                return None
            parts.append(argument._one_line)
        line = self._head
        if parts:
            line += f"({', '.join(parts)})"
        return line if len(line) <= _WIDTH else None

    def lines(self, indent: str = "") -> Iterator[str]:
        """Write the term for a person. One that is too wide has its arguments on lines below it.

        Args:
            indent: What each line starts with.

        Returns:
            The lines, without line ends.
        """
        if self._one_line:
            yield indent + self._one_line
            return
        yield indent + self._head
        for argument in self.arguments:
            yield from argument.lines(indent + "  ")

    def __str__(self) -> str:
        return "\n".join(self.lines())


def activity_of(record: Record) -> Iri | None:
    """Return the activity that generated a record of any module, or None if none did."""
    activity = record.properties.get("prov:wasGeneratedBy")
    return activity if isinstance(activity, Iri) else None


def term_tree(ordered: Iterable[Record]) -> TraceTerm:
    """Make the term of the last of these records, each of which comes after its grounds."""
    # Equal terms get one number, which is their index in `terms`, so that none is compared or hashed in depth.
    terms: list[TraceTerm] = []
    numbers: dict[tuple[str, frozenset[tuple[int, int]]], int] = {}
    stands_for: dict[Iri, Counter[int]] = {}
    for record in ordered:
        arguments = Counter[int]()
        for ground in record.grounds:
            arguments.update(stands_for[ground])
        operator = (activity_of(record) or record.iri).kind

        key = (operator, frozenset(arguments.items()))
        if key not in numbers:
            numbers[key] = len(terms)
            subterms = [replace(terms[number], count=count) for number, count in arguments.items()]
            terms.append(TraceTerm(operator, tuple(sorted(subterms))))

        if isinstance(record, records.WindowBlock):
            # A block is only how a window is stored, so it stands for its members.
            stands_for[record.iri] = arguments
        else:
            stands_for[record.iri] = Counter([numbers[key]])
    return terms[numbers[key]]
