"""What crosses to a worker. A task opens the store for itself, never creates it, and works on no other."""

import pickle
import socket
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from rightful.core.errors import BadInput, RightfulError
from rightful.journal.journal import Journal
from rightful.journal.location import Location
from rightful.journal.opening import open_journal


@dataclass(frozen=True)
class Target:
    """The driver's store."""

    location: Location
    instance: tuple[object, ...]

    @staticmethod
    def of(journal: Journal) -> "Target":
        return Target(journal.location, journal.instance())

    def open(self) -> Journal:
        try:
            journal = open_journal(Location.of(self.location.setting))
        except BadInput as error:
            raise (self._unseen() if error.code == "no-store" else error) from None
        if journal.instance() != self.instance:
            journal.close()
            raise self._unseen()
        return journal

    def _unseen(self) -> BadInput:
        message = f"A worker on {socket.gethostname()} does not see this store at {self.location.name}."
        if self.location.url:
            return BadInput("other-store", f"{message} Use an address that means the same server on every host.")
        return BadInput("other-store", f"{message} A folder serves one host: `rightful copy` it to PostgreSQL.")


@dataclass(frozen=True)
class Task:
    """A call that is sealed, since Dask prints a task's arguments: they hold rows, and perhaps a password."""

    sealed: bytes = field(repr=False)

    @staticmethod
    def of(target: Target, function: Callable[..., object], *arguments: object) -> "Task":
        return Task(pickle.dumps((target, function, arguments)))


def perform(task: Task) -> Any:
    """The result of `function(journal, *arguments)`. Our errors are returned, for the driver to raise."""
    target, function, arguments = pickle.loads(task.sealed)
    try:
        with closing(target.open()) as journal:
            return function(journal, *arguments)
    except RightfulError as error:
        return error


def look(journal: Journal) -> None:
    """The task that only opens the store."""
