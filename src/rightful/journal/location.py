"""Where a store is: a folder, or a PostgreSQL database with a folder on each host for its indexes.

An address may hold a password, so no message shows one, and no folder is named after one.
"""

import os
import re
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from urllib.parse import unquote

from rightful.core.errors import BadInput, missing_extra

_POSTGRES_SCHEMES = ("postgresql://", "postgres://")
_LOOKS_LIKE_AN_ADDRESS = r"^[\w+]{2,}://|postgres(ql)?:/|(^|\s)(dbname|password)\s*="
_USER_AND_PASSWORD = r"^(\w+://[^:@/]*):[^@/]*@"
_SECRET_PARAMETER = r"\w*(password|secret|_key)="


@dataclass(frozen=True)
class Location:
    """Where a store is.

    Attributes:
        name: The folder or the database, in a form that is fit to show.
        folder: The store's folder. For a database, the folder on this host that holds its indexes.
        url: The database's address, or None for a folder. It is not fit to show, since it may hold a password.
    """

    name: str
    folder: Path
    url: str | None = field(default=None, repr=False)

    @staticmethod
    def of(store: str | os.PathLike[str]) -> "Location":
        """Read a folder's path or a database's address. Nothing is opened.

        Raises:
            BadInput: It is a mistyped address.
        """
        text = os.fspath(store)
        if text.startswith(_POSTGRES_SCHEMES):
            return _database_location(text)
        # A folder made of a mistyped address would have the password in its name.
        if re.search(_LOOKS_LIKE_AN_ADDRESS, text, re.IGNORECASE):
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
        without_password = re.sub(_USER_AND_PASSWORD, r"\1@", self.url)
        address, _, query = without_password.partition("?")
        kept = [parameter for parameter in query.split("&") if not re.match(_SECRET_PARAMETER, unquote(parameter))]
        return f"{address}?{'&'.join(kept)}".removesuffix("?")


def _database_location(url: str) -> Location:
    from platformdirs import user_data_path

    name = _public_name(url)
    folder = user_data_path("rightful") / sha256(name.encode()).hexdigest()[:16]
    return Location(name=name, folder=folder, url=url)


def _public_name(url: str) -> str:
    """Name a database by its host, port and name alone."""
    try:
        import psycopg
        from psycopg.conninfo import conninfo_to_dict
    except ImportError:
        raise missing_extra("A store in PostgreSQL needs psycopg", "postgres") from None

    try:
        parts = conninfo_to_dict(url)
    except (psycopg.Error, ValueError):
        # Its message may quote the password, so it is not even kept as the context of ours.
        parts = None
    # An @ in one of these means that part of a password has been taken for it.
    if parts is None or any("@" in str(parts.get(name, "")) for name in ("host", "port", "dbname")):
        message = "Write the store as postgresql://USER@HOST:PORT/DATABASE, and percent-encode any @, / or space."
        raise BadInput("bad-store", message)
    server = f"{parts.get('host', '')}"
    if "port" in parts:
        server += f":{parts['port']}"
    database = parts.get("dbname", parts.get("user", ""))
    return f"postgresql://{server}/{database}"


def environment_without_store(store: Location | None) -> dict[str, str]:
    """Give our environment, less our own settings and, for a store in PostgreSQL, those of libpq."""
    withheld: tuple[str, ...] = ("RIGHTFUL_",)
    if store and store.url:
        withheld += ("PG",)
    return {name: value for name, value in os.environ.items() if not name.startswith(withheld)}
