"""Writes that do not wait for the disk. They outlast a killed process all the same, and no test cuts the power.

Nothing here imports the package `support`, since `warm.py` loads this file too.
"""

import os

from rightful.journal.sqlite_connection import Connection

open_as_asked = Connection._open


def skip_syncs(patch):
    """Have neither journals nor other files synced. A descriptor that is not open is still an error."""
    patch.setattr(Connection, "_open", lambda connection, durable: open_as_asked(connection, durable=False))
    patch.setattr(os, "fsync", os.fstat)
