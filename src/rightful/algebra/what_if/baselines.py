"""`ledger.baseline`: a history and its actions, frozen in one file. A file takes its name only once it is whole."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from rightful.algebra.registry import purpose_keys
from rightful.algebra.service import PurposeLike
from rightful.algebra.what_if.actions import emitted_actions
from rightful.algebra.what_if.baseline_file import BaselineWriter, read_baseline, read_frozen_table
from rightful.algebra.what_if.comparison import ActionComparison, compare_actions, run_again
from rightful.algebra.what_if.decisions.comparison import DecisionComparison, compare_decisions
from rightful.algebra.what_if.decisions.layout import load_layout
from rightful.algebra.what_if.decisions.table import DecisionTable, read_table
from rightful.algebra.what_if.history import read_history, with_progress
from rightful.core.errors import BadInput
from rightful.core.progress import Progress
from rightful.graph.files import refuse_journal
from rightful.journal.journal import Journal
from rightful.ledger.session import Session


@dataclass(frozen=True)
class SavedBaseline:
    """What a baseline that was just saved holds.

    Attributes:
        file: Its path.
        purposes: The versions of purposes in it, each as NAME@VERSION.
        rows: How many rows it has.
        actions: How many actions it has. With a table, it has none.
        digest: The SHA-256 that seals it, in hexadecimal.
        decisions: How many decisions of a table it has.
        left_out: How many of the table's rows have each action that the layout's `only` leaves out.
    """

    file: str
    purposes: list[str]
    rows: int
    actions: int
    digest: str
    decisions: int
    left_out: dict[str, int]


class Baselines:
    """Saves baselines of one store, and compares with them."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def save(
        self,
        file: str | os.PathLike[str],
        *,
        decisions: str | os.PathLike[str] | None = None,
        layout: str | os.PathLike[str] | Mapping[str, Any] | None = None,
        replace: bool = False,
        progress: Progress | None = None,
    ) -> SavedBaseline:
        """Write the store's inputs, versions and actions to a file that only its owner can read.

        Args:
            file: Where to write.
            decisions: A table of another system's decisions, to freeze in place of the store's actions. It may be any
                file that `run` reads.
            layout: The table's columns, its names for actions and the tolerance in time, as a YAML file or a mapping.
            replace: Replace the file if it exists.
            progress: Is told how many of the store's entries have been read.

        Returns:
            What the file holds.

        Raises:
            BadInput: The store has no rows, a row of the table cannot be read, or the file exists or cannot be written.
        """
        journal = self._session.journal()
        path = Path(file)
        refuse_journal(path)
        table = None
        if decisions is not None:
            table = read_table(decisions, load_layout(layout), now=self._session.now())
        elif layout is not None:
            raise BadInput("no-decisions", "--layout describes a table of decisions. Name that with --decisions.")
        try:
            with _private_draft(path, replace=replace) as stream, journal.reading():
                return _write_baseline(journal, stream, file=str(path), table=table, progress=progress)
        except FileExistsError:
            message = f"{path} exists already. Name another file, or, once each difference is explained, use --replace."
            raise BadInput("exists", message, file=str(path)) from None
        except OSError as error:
            raise BadInput("unwritable", f"Cannot write {path}: {error.strerror}.", file=str(path)) from None

    def compare(
        self,
        file: str | os.PathLike[str],
        purpose: PurposeLike | None = None,
        *,
        against: str | None = None,
        progress: Progress | None = None,
    ) -> ActionComparison | DecisionComparison:
        """Run a baseline's inputs again, and compare the actions with those or the decisions in it. No store is opened.

        Args:
            file: The baseline.
            purpose: A purpose, or its file, to run in place of its frozen version.
            against: The version to replace. By default, the latest of the same name that rows or an arrow have fed.
            progress: Is told how many of the frozen entries have been run.

        Returns:
            How the actions differ. For a baseline that has a table, the agreement, the misses and the extras.

        Raises:
            BadInput: The file is not a baseline or was changed, or `purpose` does not fit it.
        """
        try:
            stream = Path(file).open("rb")  # noqa: SIM115
        except OSError as error:
            raise BadInput("unreadable-file", f"Cannot read {file}: {error.strerror}.", file=str(file)) from None
        with stream:
            recording = read_baseline(stream, str(file))
            table = read_frozen_table(stream, str(file))
            with run_again(recording, purpose, against=against, progress=progress) as rerun:
                if table:
                    return compare_decisions(table, rerun)
                return compare_actions(recording.actions, rerun)


@contextmanager
def _private_draft(path: Path, *, replace: bool) -> Iterator[BinaryIO]:
    """Open a file that only its owner can read, and move it to `path` if the context ends without an error."""
    if os.path.lexists(path) and not replace:
        raise FileExistsError
    with TemporaryDirectory(prefix=".rightful-", dir=path.parent) as folder:
        draft = Path(folder, "baseline")
        draft.touch(mode=0o600)
        with draft.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if not replace:
            path.touch(mode=0o600, exist_ok=False)  # Of two that save at once, one fails here.
        draft.replace(path)


def _write_baseline(
    journal: Journal, stream: BinaryIO, *, file: str, table: DecisionTable | None, progress: Progress | None
) -> SavedBaseline:
    last_position = journal.last_position()
    purposes = purpose_keys(journal)
    writer = BaselineWriter(stream)
    writer.write_header(purposes, last_position, has_table=table is not None)

    rows = 0
    for step in with_progress(read_history(journal), last_position, progress):
        writer.write_step(step)
        if step["step"] == "row":
            rows += 1
    if not rows:
        raise BadInput("empty-store", f"The store in {journal.location.name} has no rows. Fill it with `rightful run`.")

    actions = 0
    if table:
        writer.write_table(table)
    else:
        for action in emitted_actions(journal):
            writer.write_action(action)
            actions += 1
    digest = writer.seal()
    return SavedBaseline(
        file=file,
        purposes=purposes,
        rows=rows,
        actions=actions,
        digest=digest,
        decisions=len(table.decisions) if table else 0,
        left_out=table.left_out if table else {},
    )
