"""What a scripted example shows, and who signs for it."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from rightful.ledger.session import Session


@dataclass(frozen=True)
class Scene:
    """A small table of outcomes, under a sentence."""

    title: str
    columns: tuple[str, ...]
    rows: list[tuple[str, ...]]


@contextmanager
def enrolled(session: Session, name: str, roles: Iterable[str]) -> Iterator[None]:
    """An example's signer has neither a role nor a key afterwards, so a store that is kept gains no authority."""
    from rightful.provenance.approvals.service import Approvals

    with TemporaryDirectory(prefix="rightful-") as folder, ExitStack() as afterwards:
        session.temporary_keys[name] = Path(folder, "signer.pem")
        afterwards.callback(session.temporary_keys.pop, name, None)
        Approvals(session).enrol(name, roles)
        afterwards.callback(Approvals(session).enrol, name, ())
        yield
