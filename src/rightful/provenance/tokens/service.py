"""`ledger.tokens`: who may use the server, and for what."""

import secrets
from dataclasses import dataclass
from datetime import datetime

from rightful.core.errors import BadInput, one_of, suggest
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.ledger.reasons import checked_name
from rightful.ledger.session import Session, user
from rightful.provenance import withdrawals
from rightful.provenance.tokens import issuing as tokens


@dataclass(frozen=True)
class Token:
    """`name` is the principal of every request that carries it."""

    id: str
    name: str
    role: str
    created: datetime
    revoked: bool = False

    @staticmethod
    def of(record: Record, *, revoked: bool = False) -> "Token":
        return Token(record.iri, record["core:name"], record["core:access"], record["prov:generatedAtTime"], revoked)


def new_secret() -> str:
    return "rf_" + secrets.token_urlsafe(32)


class Tokens:
    def __init__(self, session: Session) -> None:
        self._session = session

    def create(self, name: str, role: str) -> str:
        """A new token for a principal, as a `reader`, `agent`, `approver` or `admin`. It cannot be shown again."""
        if "/" in checked_name("principal", name):
            raise BadInput("bad-name", "A token's name cannot hold a slash.")
        secret, role = new_secret(), one_of("role", role, tokens.ROLES)
        command = tokens.issuing(name, role, tokens.digest_of(secret), self._session.now())
        self._session.writer(create=True).submit([command])
        return secret

    def list(self) -> list[Token]:
        """Oldest first, the revoked ones too."""
        view = self._session.view()
        records = view.records(reversed(self._session.journal().listed("Token")))
        return [Token.of(each, revoked=bool(withdrawals.withdrawal_of(view, each.iri))) for each in records]

    def revoke(self, which: str, *, by: str | None = None) -> int:
        """Revoke one token by its id, or all of a principal's by name. Gives how many. It binds the next request."""
        known, now = self.list(), self._session.now()
        named = [each for each in known if which in (each.name, each.id, Iri(each.id).short)]
        if not named:
            hint = suggest(which, {each.name for each in known})
            raise BadInput("unknown-token", f"No token has that name or id.{hint} See `rightful tokens list`.")
        commands = [withdrawals.retraction(tokens.TOKENS, Iri(t.id), "Revoked.", user(by), now) for t in named]
        return sum(each.status == "committed" for each in self._session.writer().submit(commands))

    def holder(self, digest: str) -> Token | None:
        """The token whose secret has this SHA-256 digest, if it is valid now."""
        with self._session.journal().reading():
            record = tokens.valid(self._session.view(), digest)
        return Token.of(record) if record else None
