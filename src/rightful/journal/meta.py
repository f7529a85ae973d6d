"""A store's format, and its table `meta`, which holds its identity and its compressor's dictionary."""

import secrets
from pathlib import Path

from rightful.core.errors import StorageFailure
from rightful.journal.engine import Engine
from rightful.journal.packing import Packer, zstandard_packer

FORMAT = 1
"""The format that this release writes, and the newest that it reads."""
INSERT_META = "INSERT INTO meta VALUES (?1, ?2)"


def new_meta() -> list[tuple[str, bytes]]:
    """Make the rows of `meta` for a new store."""
    # The dictionary is sample text that primes the compressor. A store keeps its own, so a release may change it.
    dictionary = Path(__file__).with_name("dictionary.txt").read_bytes()
    return [("identity", secrets.token_bytes(16)), ("dictionary", dictionary)]


def read_meta(engine: Engine, format: int) -> tuple[str, Packer]:
    """Return the identity and the packer of a store that says it has a format.

    Raises:
        StorageFailure: This release cannot read that format, or the table is damaged.
    """
    store = engine.location.name
    if format > FORMAT:
        message = f"The store in {store} has format {format}; this release reads up to {FORMAT}. Upgrade Rightful."
        raise StorageFailure("newer-format", message, format=format)
    meta = dict(engine.rows("SELECT name, value FROM meta WHERE name IN ('identity', 'dictionary')"))
    identity = meta.get("identity")
    dictionary = meta.get("dictionary")
    if format < 1 or not isinstance(identity, bytes) or not isinstance(dictionary, bytes):
        message = f"The store in {store} is damaged: its format or its table `meta` was changed. Restore a backup."
        raise StorageFailure("damaged-store", message)
    return identity.hex(), zstandard_packer(dictionary)
