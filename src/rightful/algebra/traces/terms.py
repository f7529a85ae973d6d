"""The term tree: which operator was applied to what. It forgets identities, results and a window's blocks."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from rightful.algebra.windows import BLOCK
from rightful.core.iris import Iri
from rightful.core.records import Record

_WIDTH = 100


@dataclass(frozen=True, order=True)
class TraceTerm:
    """`count` equal subterms. What no operator made, such as an event or a window, goes by its class."""

    operator: str
    arguments: tuple["TraceTerm", ...] = ()
    count: int = 1

    @property
    def _head(self) -> str:
        return self.operator if self.count == 1 else f"{self.count:,} × {self.operator}"

    @cached_property
    def _line(self) -> str | None:
        """The whole term, if it fits on a line."""
        parts = [each._line for each in self.arguments]
        line = f"{self._head}({', '.join(filter(None, parts))})" if parts else self._head
        return line if all(parts) and len(line) <= _WIDTH else None

    def lines(self, indent: str = "") -> Iterator[str]:
        yield indent + (self._line or self._head)
        for each in () if self._line else self.arguments:
            yield from each.lines(indent + "  ")

    def __str__(self) -> str:
        return "\n".join(self.lines())


def term_tree(records: Iterable[Record]) -> TraceTerm:
    """The term of the last of these records, each of which comes after its grounds."""
    terms: list[TraceTerm] = []
    numbers: dict[object, int] = {}  # Equal terms get one number, so that none is compared or hashed in depth.
    stands_for: dict[Iri, Counter[int]] = {}
    for record in records:
        arguments = Counter[int]()
        for ground in record.grounds:
            arguments.update(stands_for[ground])
        operator = (record.get("prov:wasGeneratedBy") or record.iri).kind
        number = numbers.setdefault((operator, frozenset(arguments.items())), len(terms))
        if number == len(terms):
            terms.append(TraceTerm(operator, tuple(sorted(replace(terms[n], count=c) for n, c in arguments.items()))))
        stands_for[record.iri] = arguments if record.type == BLOCK else Counter([number])
    return terms[number]
