"""The write path, with every module's handlers."""

import getpass
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rightful.api.handlers import HANDLERS
from rightful.api.keys import File, Key, Keyring, check_signer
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

    @cached_property
    def _temporary_keys(self) -> dict[str, Path]:
        """The key files of signers who exist only while an example runs."""
        return {}

    def _find_key(self, name: str, file: File | None, *, create: bool) -> Key:
        """Find a signer's key in `file`, or else among this user's keys. With `create`, write one if there is none."""
        check_signer(name)
        keyring = Keyring(self.folder, self._journal().identity)
        enrolment = signing.enrolment_of(self._writer().view(), name)
        enrolled = enrolment["core:publicKey"] if enrolment else None
        return keyring.key(name, file=file or self._temporary_keys.get(name), enrolled=enrolled, create=create)

    def _key(self, name: str, role: str, key: File | None) -> "Ed25519PrivateKey":
        """The private key of somebody who is enrolled in a role."""
        check_signer(name)
        if signing.holder(self._writer().view(), name, role) is None:
            raise signing.not_enrolled(name, role)
        return self._find_key(name, key, create=False).private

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
