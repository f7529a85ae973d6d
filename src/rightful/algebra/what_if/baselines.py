"""`ledger.baseline`: a history and its actions, frozen in one file.

The file is JSON Lines: a header, the steps, the actions, and the SHA-256 of all the lines before. Nothing in it is run
until that digest has been checked.
"""

import json
import os
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from rightful.algebra.registry import PURPOSES
from rightful.algebra.service import PurposeLike
from rightful.algebra.what_if.actions import ComparedAction, emitted_actions
from rightful.algebra.what_if.comparison import ActionComparison, compare, reporting
from rightful.algebra.what_if.history import steps
from rightful.core.errors import BadInput
from rightful.core.progress import Progress
from rightful.graph.files import spare_journal
from rightful.journal.journal import Journal
from rightful.ledger.command import canonical
from rightful.ledger.session import Session

FORMAT = 1
_MARK = "rightful-baseline"
_HEADER_BYTES = 2**20


@dataclass(frozen=True)
class SavedBaseline:
    file: str
    purposes: list[str]
    rows: int
    actions: int
    digest: str


class Baselines:
    def __init__(self, session: Session) -> None:
        self._session = session

    def save(
        self, file: str | os.PathLike[str], *, replace: bool = False, progress: Progress | None = None
    ) -> SavedBaseline:
        """Freeze the store's inputs, versions and actions, in a file that only its owner can read."""
        journal, path = self._session.journal(), Path(file)
        spare_journal(path)
        try:
            if os.path.lexists(path) and not replace:
                raise FileExistsError
            with TemporaryDirectory(prefix=".rightful-", dir=path.parent) as folder, journal.reading():
                draft = Path(folder, "baseline")
                draft.touch(mode=0o600)
                with draft.open("wb") as stream:
                    saved = SavedBaseline(str(path), *_write(journal, stream, progress))
                    stream.flush()
                    os.fsync(stream.fileno())
                if not replace:
                    path.touch(mode=0o600, exist_ok=False)  # Of two that save at once, one fails here.
                draft.replace(path)
        except FileExistsError:
            message = f"{path} exists already. Name another file, or, once each difference is explained, use --replace."
            raise BadInput("exists", message, file=str(path)) from None
        except OSError as error:
            raise BadInput("unwritable", f"Cannot write {path}: {error.strerror}.", file=str(path)) from None
        return saved

    def compare(
        self,
        file: str | os.PathLike[str],
        purpose: PurposeLike | None = None,
        *,
        against: str | None = None,
        progress: Progress | None = None,
    ) -> ActionComparison:
        """Run the frozen inputs again, with `purpose` in place of its frozen version if given. No store is opened."""
        try:
            stream = Path(file).open("rb")  # noqa: SIM115
        except OSError as error:
            raise BadInput("unreadable-file", f"Cannot read {file}: {error.strerror}.", file=str(file)) from None
        with stream:
            last = _check(stream, str(file))["entries"]
            frozen = [
                ComparedAction(time=datetime.fromisoformat(line.pop("time")), **line)
                for line in _read(stream, "action")
            ]
            return compare(lambda: _read(stream, "step"), frozen, last, purpose, against, progress)


def _write(journal: Journal, stream: BinaryIO, progress: Progress | None) -> tuple[list[str], int, int, str]:
    from importlib.metadata import version

    digest, counts, last = sha256(), Counter[str](), journal.last_position()

    def put(value: dict[str, Any]) -> None:
        line = canonical(value).encode() + b"\n"
        digest.update(line)
        stream.write(line)
        counts[value.get("step") or ("action" if "action" in value else "")] += 1

    purposes = [subject.name.removeprefix(PURPOSES) for subject in journal.subjects(PURPOSES)]
    put({_MARK: FORMAT, "release": version("rightful"), "purposes": purposes, "entries": last})
    for step in reporting(steps(journal), last, progress):
        put(step)
    for act in emitted_actions(journal):
        put(asdict(act) | {"time": act.time.isoformat()})
    if not counts["row"]:
        raise BadInput("empty-store", f"The store in {journal.location.name} has no rows. Fill it with `rightful run`.")
    stream.write(_seal(digest.hexdigest()))
    return purposes, counts["row"], counts["action"], digest.hexdigest()


def _seal(digest: str) -> bytes:
    return canonical({"sha256": digest}).encode() + b"\n"


def _check(stream: BinaryIO, file: str) -> dict[str, Any]:
    """The header of a file that is as it was saved."""
    if not stream.seekable():
        raise BadInput("unreadable-file", f"{file} is a pipe. A baseline is read twice, so name a file.", file=file)
    try:
        header: dict[str, Any] = json.loads(stream.readline(_HEADER_BYTES))
        found = header[_MARK]
    except (ValueError, LookupError, TypeError, RecursionError):
        message = f"{file} is not a baseline. Make one with `rightful baseline save`."
        raise BadInput("not-a-baseline", message, file=file) from None
    if found != FORMAT:
        message = f"{file} has format {found!r:.20}; this release reads format {FORMAT}. Upgrade Rightful."
        raise BadInput("newer-format", message, file=file)
    digest, last = sha256(), b""
    for line in _lines(stream):
        digest.update(last)
        last = line + b"\n"
    if last != _seal(digest.hexdigest()):
        message = f"{file} was edited or cut short after it was saved: its digest does not match. Restore it."
        raise BadInput("edited-baseline", message, file=file)
    return header


def _read(stream: BinaryIO, key: str) -> Iterator[dict[str, Any]]:
    """The lines that have a key, from the start of the file."""
    yield from (value for value in map(json.loads, _lines(stream)) if key in value)


def _lines(stream: BinaryIO) -> Iterator[bytes]:
    """From the start, less what editors and version control add: a byte-order mark, line endings and empty lines."""
    stream.seek(0)
    yield from filter(None, (line.removeprefix(BOM_UTF8).rstrip(b"\r\n") for line in stream))
