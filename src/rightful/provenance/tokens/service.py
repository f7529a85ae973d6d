"""`ledger.tokens`: who may use the server, and for what. A token is revoked by withdrawing its record."""

import secrets
from dataclasses import dataclass
from datetime import datetime

from rightful.core.errors import BadInput, one_of, suggest
from rightful.core.iris import Iri
from rightful.ledger import records
from rightful.ledger.reasons import checked_name
from rightful.ledger.session import Session, user
from rightful.ledger.withdrawals import retraction_command
from rightful.provenance.tokens.issuing import ROLES, TOKENS, digest_of, token_command, valid_token
from rightful.provenance.validity import Validity


@dataclass(frozen=True)
class Token:
    """A token of the server, without its secret.

    Attributes:
        id: The id of its record.
        name: The principal of every request that carries it.
        role: `reader`, `agent`, `host`, `approver` or `admin`.
        created: When it was issued.
        revoked: Whether it has been revoked.
    """

    id: str
    name: str
    role: str
    created: datetime
    revoked: bool = False

    @staticmethod
    def of(record: records.Token, *, revoked: bool = False) -> "Token":
        """Describe a stored token."""
        return Token(
            id=record.iri, name=record.name, role=record.access, created=record.generated_at_time, revoked=revoked
        )


def new_secret() -> str:
    """Make a random secret."""
    return "rf_" + secrets.token_urlsafe(32)


class Tokens:
    """The tokens of one store."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def create(self, name: str, role: str) -> str:
        """Issue a token, and write its digest to the store.

        Args:
            name: The principal of every request that will carry it.
            role: `reader`, `agent`, `host`, `approver` or `admin`.

        Returns:
            Its secret, which cannot be shown again.

        Raises:
            BadInput: The role is unknown, or the name is empty, unprintable or holds a slash.
        """
        if "/" in checked_name("principal", name):
            raise BadInput("bad-name", "A token's name cannot hold a slash.")
        role = one_of("role", role, ROLES)
        secret = new_secret()
        command = token_command(name=name, role=role, digest=digest_of(secret), now=self._session.now())
        self._session.writer(create=True).submit([command])
        return secret

    def list(self) -> list[Token]:
        """List the tokens.

        Returns:
            Every token, oldest first, the revoked ones too.
        """
        view = self._session.view()
        validity = Validity(view)
        tokens = []
        for record in view.records(reversed(self._session.journal().listed("Token"))):
            assert isinstance(record, records.Token)
            tokens.append(Token.of(record, revoked=validity.ending_of(record.iri) is not None))
        return tokens

    def revoke(self, which: str, *, by: str | None = None) -> int:
        """Write the revocation of one token, or of all of a principal's. It binds the next request.

        Args:
            which: A token's id, or a principal's name.
            by: Who revokes it. By default, the user who runs this process.

        Returns:
            How many tokens this revoked.

        Raises:
            BadInput: No token has that name or id.
        """
        known = self.list()
        chosen = [token for token in known if which in (token.name, token.id, Iri(token.id).short)]
        if not chosen:
            hint = suggest(which, {token.name for token in known})
            raise BadInput("unknown-token", f"No token has that name or id.{hint} See `rightful tokens list`.")
        now = self._session.now()
        commands = [
            retraction_command(TOKENS, Iri(token.id), reason="Revoked.", by=user(by), now=now) for token in chosen
        ]
        receipts = self._session.writer().submit(commands)
        return sum(receipt.status == "committed" for receipt in receipts)

    def holder(self, digest: str) -> Token | None:
        """Find the token that a request carries.

        Args:
            digest: The SHA-256 digest of its secret, in hexadecimal.

        Returns:
            The token, or None if there is no such token or it is revoked.
        """
        with self._session.journal().reading():
            view = self._session.view()

            def find(_: object) -> Token | None:
                record = valid_token(view, digest)
                return Token.of(record) if record else None

            # A revocation moves the tokens' subject, so it binds the very next request.
            return view.cache.get((Token, digest, view.subject(TOKENS).head), find)
