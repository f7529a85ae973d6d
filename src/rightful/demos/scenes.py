"""What a scripted example shows, and who signs for it."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from rightful.ledger.session import Session
from rightful.provenance.explanation import Explanation


@dataclass(frozen=True)
class Scene:
    """One part of a scripted example: a small table of outcomes, or an explanation, under a sentence.

    Attributes:
        title: The sentence.
        columns: The table's headings.
        rows: Its rows, each with a text for every column.
        explanation: What `why` gave, if the scene shows that in place of a table.
    """

    title: str
    columns: tuple[str, ...]
    rows: list[tuple[str, ...]]
    explanation: Explanation | None = None


@contextmanager
def enrolled(session: Session, name: str, roles: Iterable[str]) -> Iterator[None]:
    """Enrol a signer for as long as the context lasts. This writes to the store.

    Afterwards the signer has neither a role nor a key, so a store that is kept gains no authority from an example.
    """
    from rightful.provenance.approvals.service import Approvals

    approvals = Approvals(session)
    with TemporaryDirectory(prefix="rightful-") as folder, ExitStack() as afterwards:
        session.temporary_keys[name] = Path(folder, "signer.pem")
        afterwards.callback(session.temporary_keys.pop, name, None)
        approvals.enrol(name, roles)
        afterwards.callback(approvals.enrol, name, ())
        yield
