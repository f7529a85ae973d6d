"""Rightful: what gave that action the right to happen?

>>> from rightful import Ledger
>>> ledger = Ledger(".rightful")
>>> summaries = ledger.demo()
>>> print(ledger.why())

`Ledger` leads to everything else. This package also exports the errors, and every type that a `Ledger` returns.
`__init__.pyi` lists them. Each is imported on first use, so that the hook and `rightful --help` start quickly.
"""

from collections.abc import Callable
from functools import cache
from typing import Any


@cache
def _exports() -> tuple[Callable[[str], Any], list[str]]:
    """Read the stub. Return the function that imports one of its names, and all of those names."""
    import lazy_loader

    import_name, _, names = lazy_loader.attach_stub(__name__, __file__)
    return import_name, names


def __getattr__(name: str) -> Any:
    import_name, names = _exports()
    return names if name == "__all__" else import_name(name)


def __dir__() -> list[str]:
    _, names = _exports()
    return list(names)
