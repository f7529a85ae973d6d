"""What crosses from the driver to a worker. A task opens the driver's store for itself, and never creates one."""

import pickle
import socket
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from typing import Self

from rightful.core.errors import BadInput, RightfulError
from rightful.journal.journal import Journal
from rightful.journal.location import Location
from rightful.journal.opening import open_journal


@dataclass(frozen=True)
class Target:
    """The driver's store.

    Attributes:
        location: Where the driver finds it. On another host, the same words may name something else.
        instance: What tells the store from every other, even from a copy of it.
    """

    location: Location
    instance: tuple[object, ...]

    @classmethod
    def of(cls, journal: Journal) -> Self:
        """Describe the store that the driver has open."""
        return cls(journal.location, journal.instance())

    def open(self) -> Journal:
        """Open the store on a worker. Raise `BadInput` if the worker finds none there, or finds another."""
        try:
            journal = open_journal(Location.of(self.location.setting))
        except BadInput as error:
            if error.code == "no-store":
                raise self._not_seen() from None
            raise
        if journal.instance() != self.instance:
            journal.close()
            raise self._not_seen()
        return journal

    def _not_seen(self) -> BadInput:
        problem = f"A worker on {socket.gethostname()} does not see this store at {self.location.name}."
        if self.location.url:
            return BadInput("other-store", f"{problem} Use an address that means the same server on every host.")
        return BadInput("other-store", f"{problem} A folder serves one host: `rightful copy` it to PostgreSQL.")


@dataclass(frozen=True)
class Task:
    """A function of the journal, and the store to call it on.

    Dask prints the arguments of a task that fails. These hold rows, and perhaps a password, so they stay pickled.
    """

    pickled: bytes = field(repr=False)

    @classmethod
    def of(cls, target: Target, function: Callable[[Journal], object]) -> Self:
        """Make the task that calls a function on the target's journal."""
        return cls(pickle.dumps((target, function)))


def perform(task: Task) -> object:
    """Run a task on a worker, and return its result. An error of ours is returned too, for the driver to raise."""
    target, function = pickle.loads(task.pickled)
    try:
        with closing(target.open()) as journal:
            return function(journal)
    except RightfulError as error:
        return error


def do_nothing(journal: Journal) -> None:
    """Do nothing. As a task, this shows whether a worker can open the store."""
