"""What `verify` must know of the tables themselves, which no hash covers and no ordinary read would notice."""

from collections.abc import Iterator
from hashlib import sha256

import apsw

from rightful.core.iris import TRANSACTION_DIGITS
from rightful.journal.engine import Engine
from rightful.journal.entries import Cut, Entry
from rightful.journal.journal import Journal

_DIGEST_BYTES = 32
_COMMAND_KEY_BYTES = 16
_SECRET_BYTES = 32
_DAMAGE_CLASSES = ("22", "23", "42", "XX")
"""PostgreSQL's classes of error for bad data, a broken constraint, a missing table or column, and a damaged page."""
_NOT_PERMITTED = "42501"


def well_formed(entry: Entry) -> bool:
    """Say whether each field of an entry's header has its type and size.

    The hash joins the fields with nothing between them, so it binds them only if they do.
    """
    header = entry.header
    numbers = (entry.position, entry.stream, entry.sequence, header.subject, header.version)
    digests = (entry.hash, header.command_digest, header.result_digest)
    return (
        all(type(number) is int for number in numbers)
        and all(_is_bytes(digest, _DIGEST_BYTES) for digest in digests)
        and len(header.transaction) == TRANSACTION_DIGITS
        and (header.command_key is None or _is_bytes(header.command_key, _COMMAND_KEY_BYTES))
    )


def _is_bytes(value: object, size: int) -> bool:
    return type(value) is bytes and len(value) == size


def is_damage(error: BaseException) -> bool:
    """Say whether the engine failed on what the store holds, and not on a full disk or a lost connection."""
    cause = error.__cause__ or error
    if isinstance(cause, apsw.Error):
        return not isinstance(cause, apsw.FullError | apsw.IOError | apsw.CantOpenError | apsw.ReadOnlyError)
    # psycopg is optional, so its errors are known by this attribute.
    if hasattr(cause, "sqlstate"):
        return str(cause.sqlstate).startswith(_DAMAGE_CLASSES) and cause.sqlstate != _NOT_PERMITTED
    return not isinstance(cause, OSError)


def order_digest(journal: Journal, cut: Cut) -> str:
    """Compute a digest of how the entries of a cut's streams are interleaved, which their chains leave open."""
    digest = sha256()
    sql = "SELECT stream, position, hash FROM entries ORDER BY position"
    with journal.reading():
        for stream, position, entry_hash in journal.engine.scan(sql):
            if position <= cut.position(stream):
                digest.update(entry_hash)
    return digest.hexdigest()


def faults(journal: Journal, rebuilt: Journal, entries: int) -> Iterator[str]:
    """Say what is wrong with a journal of which so many entries were read in order and copied to `rebuilt`."""
    engine = journal.engine
    ((rows,),) = engine.rows("SELECT count(*) FROM entries")
    if rows != entries:
        yield f"the table `entries` has {rows:,} rows, but {entries:,} are in the chain"
    yield from _faults_of_subjects(engine)
    if journal.unscrubbed():
        yield "an erasure was interrupted, so files may hold what it removed. Run `rightful erase --finish`"
    changed = _with_other_columns(engine, rebuilt.engine) | _with_other_definitions(engine, rebuilt.engine)
    damage = engine.file_damage()
    if damage is not None:
        yield f"the file is damaged: {damage}"
    for name in sorted(map(str, changed)):
        yield f"the definition of `{name}` was changed"


def _faults_of_subjects(engine: Engine) -> Iterator[str]:
    has_damaged_row = False
    # The scan is read to its end, so that it leaves no statement open.
    for key, name, secret in engine.scan("SELECT key, name, secret FROM subjects"):
        secret_is_sound = secret == b"" or _is_bytes(secret, _SECRET_BYTES)
        if type(key) is not int or type(name) is not str or not secret_is_sound:
            has_damaged_row = True
    if has_damaged_row:
        yield "the table `subjects` has a damaged row"
    ((rows, keys, names),) = engine.rows("SELECT count(*), count(DISTINCT key), count(DISTINCT name) FROM subjects")
    if keys != rows or names != rows:
        yield "the table `subjects` has a name or a key twice"


def _with_other_columns(engine: Engine, model: Engine) -> set[str]:
    """Name the tables whose columns differ from those in a database that was just made."""
    found = _columns(engine)
    expected = _columns(model)
    return {table for table in found.keys() & expected.keys() if found[table] != expected[table]}


def _columns(engine: Engine) -> dict[str, list[str]]:
    columns: dict[str, list[str]] = {}
    for table, column in engine.rows(engine.dialect.columns):
        columns.setdefault(table, []).append(column)
    return columns


def _with_other_definitions(engine: Engine, model: Engine) -> set[str]:
    """Name all that is defined otherwise than in a database that was just made, if the two can be compared."""
    found = engine.definitions()
    expected = model.definitions()
    if found is None or expected is None:
        return set()
    # Our triggers only stop accidents, so a store that has dropped them is sound.
    our_triggers = {definition.name for definition in expected if definition.kind == "trigger"}
    return {definition.name for definition in found ^ expected} - our_triggers
