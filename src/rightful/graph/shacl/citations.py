"""Finding references to records that do not exist. SHACL on a few entries alone has to take them on trust."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from rightful.core.iris import SCHEME, TRANSACTION_DIGITS, as_iri
from rightful.core.vocabulary import BASE
from rightful.graph import turtle
from rightful.graph.shacl.violations import Violation

SHAPE = BASE + "shapes/core#cited-record-exists"
_MESSAGE = "This record cites one that is not in the store. Run `rightful verify`."
_MINTED = re.compile(r"\n<(\w+)>")
_RUN = re.compile(f"[0-9a-f]{{{TRANSACTION_DIGITS}}}")


class Citations:
    """Checks entries against a store, of which `body_of` gives the body of a run, or None."""

    def __init__(self, body_of: Callable[[str], str | None]) -> None:
        self._stored = lru_cache(maxsize=4096)(lambda run: _minted(_RUN.fullmatch(run) and body_of(run)))

    def dangling(self, bodies: Sequence[tuple[str, str]]) -> Iterator[Violation]:
        """A finding for each reference to a missing record, which is its value."""
        here = {run: _minted(body) for run, body in bodies}
        for run, body in bodies:
            missing = {name: f"{SCHEME}{run}/{name}" for name in turtle.names_in(body) - here[run]}
            for iri in map(as_iri, turtle.cited(body)):
                if iri.local not in (here.get(iri.transaction) or self._stored(iri.transaction)):
                    missing[iri] = iri
            for written, target in missing.items():
                for line in body.split("\n"):
                    if f"<{written}>" in line:
                        yield Violation(f"{SCHEME}{run}/{turtle.name_on(line)}", SHAPE, None, str(target), _MESSAGE)


def _minted(body: str | None) -> frozenset[str]:
    return frozenset(_MINTED.findall("\n" + body) if body else ())
