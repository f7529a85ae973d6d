"""Keeping Python's collector of cycles out of a batch.

A batch keeps some tens of thousands of objects until it commits, and then frees them all by their reference counts. A
collection meanwhile searches them and finds nothing, and at Python's default settings that is a sixth of a row's time.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from rightful.core import forks


@contextmanager
def collection_paused() -> Iterator[None]:
    """Open a context in which no collection starts by itself. Only whoever paused the collector resumes it."""
    # The child of a fork would have no thread to resume it.
    with forks.postponed():
        was_enabled = gc.isenabled()
        if was_enabled:
            gc.disable()
        try:
            yield
        finally:
            if was_enabled:
                gc.enable()
