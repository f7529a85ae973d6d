"""`ledger.arrows`: who can influence whom."""

import os
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from rightful.algebra.arrows import registry as arrows
from rightful.algebra.arrows.registry import Arrow, ArrowFile
from rightful.algebra.registry import declaration_with_entities
from rightful.algebra.service import as_purpose
from rightful.core.errors import BadInput
from rightful.ledger.declarations.files import read_tree
from rightful.ledger.declarations.rdf import check_shapes
from rightful.ledger.declarations.trees import build
from rightful.ledger.reasons import checked_reason
from rightful.ledger.session import Session, user


@dataclass(frozen=True)
class Influence:
    """Meaning can pass from `source` to `target`: by a `direct` or `composite` arrow, or only by a `path` of them."""

    source: str
    target: str
    kind: str
    arrows: list[str]
    reason: str | None = None


def load_arrows(file: str | os.PathLike[str]) -> ArrowFile:
    loaded = build(ArrowFile, *read_tree(file, ArrowFile))
    check_shapes(loaded)
    for name, arrow in loaded.arrows.items():
        if name.split() != [name]:
            raise arrow.error("", "an arrow's name has no spaces.")
    return loaded


def parts_first(declared: dict[str, Arrow]) -> list[Arrow]:
    order = TopologicalSorter({name: (arrow.via or "").split() for name, arrow in declared.items()})
    try:
        return [declared[name] for name in order.static_order() if name in declared]
    except CycleError as cycle:
        raise declared[cycle.args[1][0]].error("via", "it is a composite of itself.") from None


class Arrows:
    def __init__(self, session: Session) -> None:
        self._session = session

    def declare(self, file: str | os.PathLike[str]) -> None:
        """Declare a file's arrows, and the purposes that it lists: all of them, or none."""
        loaded = load_arrows(file)
        commands = [
            each for name in loaded.purposes for each in declaration_with_entities(as_purpose(Path(file).parent / name))
        ]
        commands += map(arrows.declaration, parts_first(dict(loaded.arrows)))
        try:
            self._session.writer(create=True).submit(commands)
        except BadInput as error:
            if error.code != "bad-arrow":
                raise
            raise loaded.arrows[str(error.fields["arrow"])].error(str(error.fields["key"]), error.message) from None

    def remove(self, name: str, reason: str, *, by: str | None = None) -> None:
        """Let nothing more cross by an arrow. What has crossed stays."""
        self._session.writer().submit([arrows.removal(name, checked_reason(reason), user(by), self._session.now())])

    def list(self) -> list[Influence]:
        """Every declared arrow, and then each pair that only a path connects."""
        declared = arrows.registered(self._session.view())
        found = [
            Influence(a.source_purpose, a.target_purpose, "composite" if a.via else "direct", [a.name], a.reason)
            for a in declared
        ]
        return found + [
            Influence(*pair, "path", path) for pair, path in arrows.reach(declared).items() if len(path) > 1
        ]
