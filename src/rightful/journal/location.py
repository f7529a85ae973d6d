"""Where a store is: a folder, or a PostgreSQL database with a folder on each host for its indexes."""

import os
import re
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from rightful.core.errors import BadInput, missing_extra

if TYPE_CHECKING:
    from rightful.journal.journal import Journal
    from rightful.journal.postgres import PostgresJournal


@dataclass(frozen=True)
class Location:
    """`name` is fit to show, and `url` is not: it may hold a password."""

    name: str
    folder: Path
    url: str | None = field(default=None, repr=False)

    @staticmethod
    def of(store: str | os.PathLike[str]) -> "Location":
        text = os.fspath(store)
        if text.startswith(("postgresql://", "postgres://")):
            from platformdirs import user_data_path

            name = _postgres().public_name(text)
            return Location(name, user_data_path("rightful") / sha256(name.encode()).hexdigest()[:16], text)
        # A folder made of a mistyped address would have the password in its name.
        if re.search(r"^[\w+]{2,}://|postgres(ql)?:/|(^|\s)(dbname|password)\s*=", text, re.IGNORECASE):
            raise BadInput("bad-store", "A store is a folder, or an address that starts with postgresql://, as text.")
        folder = Path(text).absolute()
        return Location(str(folder), folder)

    @property
    def setting(self) -> str:
        """What opens this store in another process."""
        return self.url or str(self.folder)

    @property
    def public_setting(self) -> str:
        """The same with no password, for a command that is printed. libpq then looks in PGPASSWORD and ~/.pgpass."""
        if not self.url:
            return self.setting
        address, _, query = re.sub(r"^(\w+://[^:@/]*):[^@/]*@", r"\1@", self.url).partition("?")
        kept = [each for each in query.split("&") if not re.match(r"\w*(password|secret|_key)=", unquote(each))]
        return f"{address}?{'&'.join(kept)}".removesuffix("?")

    def open(self, *, create: bool = False, copying: bool = False) -> "Journal":
        """`copying` makes a database ready for a copy. Nobody else can open it until that commits."""
        if self.url:
            return _postgres()(self, create=create, copying=copying)
        from rightful.journal.sqlite import SqliteJournal

        return SqliteJournal(self.folder, create=create)


def _postgres() -> "type[PostgresJournal]":
    try:
        from rightful.journal.postgres import PostgresJournal
    except ImportError:
        raise missing_extra("A store in PostgreSQL needs psycopg", "postgres") from None
    return PostgresJournal
