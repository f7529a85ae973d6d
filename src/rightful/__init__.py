"""Rightful: what gave that action the right to happen?

>>> from rightful import Ledger
>>> ledger = Ledger(".rightful")
>>> summaries = ledger.demo()
>>> print(ledger.why())
"""

from typing import TYPE_CHECKING, Any

from rightful.core.errors import BadInput, RightfulError, Stopped, StorageFailure

if TYPE_CHECKING:
    from rightful.client import Ledger

__all__ = ["BadInput", "Ledger", "RightfulError", "Stopped", "StorageFailure"]


def __getattr__(name: str) -> Any:
    """`Ledger` is imported on first use, so that `rightful --help` and the index worker start quickly."""
    if name != "Ledger":
        raise AttributeError(f"module 'rightful' has no attribute {name!r}")
    from rightful.client import Ledger

    return Ledger
