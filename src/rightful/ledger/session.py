"""A session: one store as a process has it open. Every service takes one, and reaches the store through it alone.

Nothing is created until something is written, so reading a missing store is an error.
"""

import getpass
import os
import threading
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from rightful.core.paths import File
from rightful.core.resources import DEFAULT_STORE
from rightful.journal.journal import Journal
from rightful.journal.location import Location
from rightful.journal.opening import open_journal
from rightful.ledger import signing
from rightful.ledger.clock import not_before
from rightful.ledger.command import Command, CommandKind, KindContent, received_at
from rightful.ledger.gitignore import ignore_store
from rightful.ledger.handlers import HANDLERS
from rightful.ledger.keys.keyring import Key, Keyring, check_signer
from rightful.ledger.keys.migration import keys_in_store, move_keys
from rightful.ledger.shared_commits import Turns
from rightful.ledger.view import View
from rightful.ledger.writer import Receipt, Writer

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    from rightful.ledger.index.service import Index

Clock: TypeAlias = Callable[[], datetime]


def user(name: str | None) -> str:
    """Return the name that was given, or else that of the user who runs this process."""
    return name or getpass.getuser()


def system_clock() -> datetime:
    """Return the present time, in UTC."""
    return datetime.now(UTC)


class Session:
    """The journal, the writer and the clock of one store. Threads may share it: each gets a journal and a writer."""

    def __init__(
        self,
        store: File | None = None,
        *,
        index: str | None = None,
        clock: Clock | None = None,
        journal: Journal | None = None,
    ) -> None:
        """Name a store, without opening it yet.

        Args:
            store: A folder, or a database's address. By default, `RIGHTFUL_STORE` or else `.rightful`.
            index: The address of a SPARQL server that is to answer queries.
            clock: What gives the present time. By default, the system's clock.
            journal: An open journal to use in place of a store, as `dry_run.py` does. It is for one thread.
        """
        self._given_journal = journal
        if journal is None:
            self.location = Location.of(store or os.environ.get("RIGHTFUL_STORE") or DEFAULT_STORE)
        else:
            self.location = journal.location
        self.folder = self.location.folder
        self.index_url = index
        self.now = clock or system_clock
        """Give the present time. No other code reads the system's clock for what it stores or decides."""
        self.temporary_keys: dict[str, Path] = {}
        """The key files of signers who exist only while an example runs."""
        self._this_thread = threading.local()
        self._turns = Turns()
        self._indexes: dict[str, Index] = {}

    @property
    def is_dry_run(self) -> bool:
        """Whether it has no store, but a journal that will be thrown away."""
        return self._given_journal is not None

    def journal(self, *, create: bool = False) -> Journal:
        """Return this thread's journal. With `create`, make the store if there is none."""
        journal: Journal | None = self._given_journal or getattr(self._this_thread, "journal", None)
        if journal is None:
            journal = open_journal(self.location, create=create)
            self._this_thread.journal = journal
            self._protect(journal)
        return journal

    def _protect(self, journal: Journal) -> None:
        """Keep the store out of git, and private keys out of the store."""
        keys = keys_in_store(self.folder, journal)
        ignore_store(self.folder, keys)
        if keys:
            move_keys(keys, self.folder, journal)

    def writer(self, *, create: bool = False) -> Writer:
        """Return this thread's writer. With `create`, make the store if there is none."""
        writer: Writer | None = getattr(self._this_thread, "writer", None)
        if writer is None:
            writer = Writer(self.journal(create=create), HANDLERS, self.now)
            self._this_thread.writer = writer
        return writer

    def submit_call(self, command: Callable[[], Command]) -> Receipt:
        """Commit one small command, as `Writer.submit_now` does, in one transaction with those of threads that wait.

        Any of those threads may call `command`, in this one's context. So it must ask the session for its journal.
        """

        def submit() -> Receipt:
            return self.writer().submit_now(command)

        journal = self.journal()
        if journal.in_transaction or not journal.shares_commits:
            return submit()
        return self._turns.run(journal, submit)

    def view(self) -> View:
        """Return a new view of the store, which shares the records that this thread has read."""
        return self.writer().view()

    @property
    def index(self) -> "Index":
        """The index that answers queries. The hook never needs it, so it is imported late."""
        from rightful.ledger.index.service import Index

        # `setdefault` is atomic, so threads that ask at once get the same one.
        return self._indexes.get("index") or self._indexes.setdefault("index", Index(self.location))

    def find_key(self, name: str, file: File | None, *, create: bool) -> Key:
        """Find a signer's key in `file`, or else among this user's keys. With `create`, write one if there is none."""
        check_signer(name)
        keyring = Keyring(self.folder, self.journal().identity)
        enrolment = signing.enrolment_of(self.view(), name)
        enrolled = str(enrolment.public_key) if enrolment else None
        key_file = file or self.temporary_keys.get(name)
        return keyring.key(name, file=key_file, enrolled=enrolled, create=create)

    def signing_key(self, name: str, role: str, key: File | None) -> "Ed25519PrivateKey":
        """Return the private key of somebody who is enrolled in a role, from the file `key` if that is given.

        Raises:
            BadInput: They do not hold the role, or their key is not found.
        """
        check_signer(name)
        if signing.holder(self.view(), name, role) is None:
            raise signing.not_enrolled(name, role)
        return self.find_key(name, key, create=False).private

    def submit_signed(
        self,
        kind: CommandKind[KindContent],
        subject: str,
        contents: Iterable[KindContent],
        role: str,
        by: str | None,
        key: File | None,
        receipt: Callable[[datetime], dict[str, Any]] = received_at,
    ) -> list[Receipt]:
        """Commit a command for each content, all together, and each signed by somebody who holds a role.

        The signer is `by`, or else the user who runs this process. Their name is added to each content as `by`.
        Make a content by calling its class, as in `[RevokeContent(grant=iri)]`: here mypy cannot infer it from `{...}`.
        """
        commands = self.signed_commands(kind, subject, contents, role=role, by=by, key=key, receipt=receipt)
        return self.writer().submit(commands)

    def signed_commands(
        self,
        kind: CommandKind[KindContent],
        subject: str,
        contents: Iterable[KindContent],
        *,
        role: str,
        by: str | None,
        key: File | None,
        receipt: Callable[[datetime], dict[str, Any]] = received_at,
    ) -> list[Command]:
        """Make the commands that `submit_signed` commits, for a batch that has others too."""
        name = user(by)
        now = not_before(self.journal(), self.now())
        private_key = self.signing_key(name, role, key)
        commands: list[Command] = []
        for content in contents:
            command = Command(kind.name, subject, {**content, "by": name}, receipt=receipt(now))
            commands.append(signing.signed(command, private_key))
        return commands

    def close(self) -> None:
        """End the workers, and close this thread's journal. Another thread's closes when that thread ends."""
        for index in self._indexes.values():
            index.close()
        if writer := getattr(self._this_thread, "writer", None):
            writer.close()
        journal = self._given_journal or getattr(self._this_thread, "journal", None)
        if journal is not None:
            journal.close()
        vars(self._this_thread).clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
