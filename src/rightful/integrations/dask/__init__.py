"""`run`, `replay` and `validate` on Dask workers. Dask is imported only when a pool is opened."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, TypeAlias

from rightful.core.errors import BadInput, missing_extra
from rightful.journal.journal import Journal

if TYPE_CHECKING:
    from rightful.integrations.dask.pool import Pool

Cluster: TypeAlias = "Callable[[Journal], AbstractContextManager[Pool]]"
"""Opens a pool of workers on a store."""


def cluster(workers: int | None, scheduler: str | None) -> "Cluster | None":
    """The cluster that these options ask for, if any. Nothing is started yet."""
    if workers is None and scheduler is None:
        return None
    if workers is not None and scheduler is not None:
        raise BadInput("conflicting-options", "Give --workers or --scheduler, not both. A scheduler has its workers.")
    if workers is not None and workers < 1:
        raise BadInput("bad-workers", f"--workers is 1 or more, not {workers}.")
    if scheduler is not None and not scheduler.strip():
        raise BadInput("bad-scheduler", "--scheduler is empty. Give an address such as tcp://HOST:8786.")
    if find_spec("distributed") is None:
        raise missing_extra("Workers need Dask", "dask")
    from rightful.integrations.dask.pool import open_pool

    return partial(open_pool, workers, scheduler)
