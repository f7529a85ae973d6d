"""The graphs that a policy is tried on, where there is no store."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rightful.ledger.dry_run import scratch_session
from rightful.ledger.session import Session

if TYPE_CHECKING:
    from rightful.ledger.loads.knowledge import Knowledge


class GraphFile(NamedTuple):
    """A file to load. With no name, the load is named after it."""

    path: Path
    name: str | None = None

    def load_into(self, session: Session) -> None:
        """Write it as a load."""
        from rightful.ledger.loads.service import load

        load(session, [self.path], name=self.name, by="author")


@contextmanager
def knowledge_of(files: Iterable[GraphFile]) -> Iterator["Knowledge"]:
    """Load some files into a journal that is thrown away afterwards."""
    from rightful.ledger.loads.knowledge import Knowledge

    with scratch_session() as session:
        for file in files:
            file.load_into(session)
        yield Knowledge(session.view())
