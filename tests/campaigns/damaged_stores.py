"""Damage each column of each table, on both engines, and flip single bits. `verify` sees it, or it changes nothing."""

import os
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from support.postgres import Postgres
from support.tampering import victims

if __name__ == "__main__":
    flips = int(sys.argv[1]) if sys.argv[1:] else 1000
    with TemporaryDirectory() as folder, closing(Postgres()) as postgres:
        os.environ["XDG_DATA_HOME"] = folder
        os.environ["XDG_CONFIG_HOME"] = folder
        stores = victims(Path(folder), postgres)
        print("bits flipped:", dict(stores["several"].try_flips(range(flips))), flush=True)
        for name, victim in stores.items():
            print(f"rows changed, {name}:", dict(victim.try_changes(list(victim.changes()))), flush=True)
