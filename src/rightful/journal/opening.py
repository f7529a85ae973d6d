"""Opening the journal at a location, on the engine that the location calls for."""

from rightful.journal.journal import Journal
from rightful.journal.location import Location
from rightful.journal.sqlite import SqliteJournal


def open_journal(location: Location, *, create: bool = False, copying: bool = False) -> Journal:
    """Open a store's journal.

    Args:
        location: Where the store is.
        create: Whether to make the store if there is none.
        copying: Whether to make a database ready for a copy. Nobody else can open it until that commits.

    Raises:
        BadInput: There is no store.
        StorageFailure: The store is damaged, is of a newer format, or cannot be reached.
    """
    if not location.url:
        return SqliteJournal(location.folder, create=create)
    # psycopg is optional, and slow to import.
    from rightful.journal.postgres import PostgresEngine

    return Journal(PostgresEngine(location, create=create, copying=copying))
