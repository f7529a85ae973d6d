"""The write path, with every module's handlers."""

import getpass
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from rightful.api.handlers import HANDLERS
from rightful.api.keys import File, key_file, load_key
from rightful.api.store import Store
from rightful.ledger import signing
from rightful.ledger.clock import not_before
from rightful.ledger.command import Command, received_at
from rightful.ledger.writer import Receipt, Writer

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey


def user(name: str | None) -> str:
    return name or getpass.getuser()


class Writing(Store):
    def _writer(self, *, create: bool = False) -> Writer:
        writer: Writer | None = getattr(self._local, "writer", None)
        if writer is None:
            writer = self._local.writer = Writer(self._journal(create=create), HANDLERS)
        return writer

    def _key(self, name: str, role: str, key: File | None) -> "Ed25519PrivateKey":
        """The private key of somebody who is enrolled in a role."""
        path = key_file(self.folder, name, key)
        if signing.holder(self._writer().view(), name, role) is None:
            raise signing.not_enrolled(name, role)
        return load_key(path)

    def _submit_signed(
        self,
        kind: str,
        subject: str,
        contents: Iterable[Mapping[str, Any]],
        role: str,
        by: str | None,
        key: File | None,
    ) -> list[Receipt]:
        """Commit commands together, each signed by somebody who holds a role."""
        name, receipt = user(by), received_at(not_before(self._journal(), datetime.now(UTC)))
        private = self._key(name, role, key)
        commands = [Command(kind, subject, {**content, "by": name}, None, receipt) for content in contents]
        return self._writer().submit([signing.signed(command, private) for command in commands])
