"""The handler of every kind of command."""

from collections.abc import Callable

from rightful.core.modules import MODULES
from rightful.ledger.revisions import ModuleHandler
from rightful.ledger.transaction import Handlers, Transaction


class _Handlers(dict[str, Callable[[Transaction], None]]):
    """A module is imported when the first of its commands is decided."""

    def __missing__(self, kind: str) -> Callable[[Transaction], None]:
        prefixed = [module for module in MODULES if module.command_prefix and kind.startswith(module.command_prefix)]
        for module in prefixed or [module for module in MODULES if not module.command_prefix]:
            handlers = module.part("handlers").HANDLERS
            if kind in handlers:
                return self.setdefault(kind, ModuleHandler(module.name, handlers[kind]))
        raise KeyError(kind)


HANDLERS: Handlers = _Handlers()
