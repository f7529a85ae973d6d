"""The handler of every kind of command."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import cast

from rightful.ledger.revisions import ModuleHandler
from rightful.ledger.run import Handlers, Run

_PREFIXED = {"gate": "gate", "memory": "continuity", "harness": "harness"}
"""The package of the commands whose kinds start with a word."""
_OTHERS = ("ledger", "algebra", "contracts")


@cache
def _table(package: str) -> Handlers:
    return cast(Handlers, import_module(f"rightful.{package}.handlers").HANDLERS)


class _Handlers(dict[str, Callable[[Run], None]]):
    """A package is imported when the first of its commands is decided."""

    def __missing__(self, kind: str) -> Callable[[Run], None]:
        prefixed = _PREFIXED.get(kind.partition("-")[0])
        for module in [prefixed] if prefixed else _OTHERS:
            table = _table(module)
            if kind in table:
                return self.setdefault(kind, ModuleHandler(module, table[kind]))
        raise KeyError(kind)


HANDLERS: Handlers = _Handlers()
