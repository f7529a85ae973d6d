"""`ledger.arrows`: which purpose can influence which."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from rightful.algebra import versions
from rightful.algebra.arrows import registry
from rightful.algebra.arrows.checks import BAD_ARROW
from rightful.algebra.arrows.loading import load_arrows, parts_first
from rightful.algebra.binding import bind
from rightful.algebra.purposes.loading import load_purpose
from rightful.algebra.registry import declaration_with_entities
from rightful.core.errors import BadInput
from rightful.ledger.command import Command
from rightful.ledger.reasons import checked_reason
from rightful.ledger.session import Session, user


@dataclass(frozen=True)
class Influence:
    """A way in which meaning can pass from one purpose to another.

    Attributes:
        source: The purpose that it leaves, as NAME@VERSION.
        target: The purpose that it enters.
        kind: Whether a `direct` or a `composite` arrow joins them, or only a `path` of several.
        arrows: The name of the arrow, or the names of the path's arrows in order.
        reason: Why the arrow was declared, if it says.
        conditions: What the arrow's own policy asks of a signal, in words.
    """

    source: str
    target: str
    kind: Literal["direct", "composite", "path"]
    arrows: list[str]
    reason: str | None = None
    conditions: list[str] = field(default_factory=list)


class Arrows:
    """Declares, removes and lists the arrows of one store."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def declare(self, file: str | os.PathLike[str]) -> None:
        """Write a file's arrows, and the purposes that it lists: all of them, or none.

        Args:
            file: The file of arrows.

        Raises:
            BadInput: A file cannot be read, or an arrow does not fit its purposes or its chain.
        """
        loaded = load_arrows(file)
        purposes = [load_purpose(Path(file).parent / name) for name in loaded.purposes]
        writer = self._session.writer(create=True)
        commands: list[Command] = []
        for purpose in purposes:
            commands += declaration_with_entities(bind(purpose, writer.view()))
        commands += [registry.declaration(arrow) for arrow in parts_first(loaded.arrows)]
        try:
            with versions.declaring(self._session, purposes):
                writer.submit(commands)
        except BadInput as error:
            if error.code != BAD_ARROW:
                raise
            # The handler knows no file, so the place is added here.
            faulty = loaded.arrows[str(error.fields["arrow"])]
            raise faulty.error(str(error.fields["key"]), error.message) from None

    def remove(self, name: str, reason: str, *, by: str | None = None) -> None:
        """Write that nothing more may cross by an arrow. What has crossed stays.

        Args:
            name: The arrow's name.
            reason: Why, in words.
            by: Who removes it. By default, the user who runs this process.

        Raises:
            BadInput: There is no such arrow, a composite goes by it, or the reason is blank.
        """
        writer = self._session.writer()
        writer.submit([registry.removal(name, reason=checked_reason(reason), by=user(by), now=self._session.now())])

    def list(self) -> list[Influence]:
        """List who can influence whom.

        Returns:
            Every declared arrow, and then each pair of purposes that only a path connects.
        """
        arrows = registry.registered(self._session.view())
        influences = []
        for arrow in arrows:
            influence = Influence(
                source=arrow.source_purpose,
                target=arrow.target_purpose,
                kind="composite" if arrow.via else "direct",
                arrows=[arrow.name],
                reason=arrow.reason,
                conditions=arrow.conditions,
            )
            influences.append(influence)
        for (source, target), path in registry.reach(arrows).items():
            if len(path) > 1:
                influences.append(Influence(source=source, target=target, kind="path", arrows=path))
        return influences
