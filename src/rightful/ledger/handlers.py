"""The handler of every kind of command. A module is imported only when the first of its commands is decided."""

from rightful.core.modules import MODULES, Module
from rightful.ledger.revisions import ModuleHandler
from rightful.ledger.transaction import Handler, Handlers


class _LazyHandlers(dict[str, Handler]):
    """Handlers by kind, each looked up in its module's `handlers.py` when it is first asked for."""

    def __missing__(self, kind: str) -> Handler:
        for module in _modules_that_may_have(kind):
            handlers = module.part("handlers").HANDLERS
            if kind in handlers:
                return self.setdefault(kind, ModuleHandler(module.name, handlers[kind]))
        raise KeyError(kind)


def _modules_that_may_have(kind: str) -> list[Module]:
    """List the module whose prefix a kind has, or else all the modules that have no prefix."""
    for module in MODULES:
        if module.command_prefix and kind.startswith(module.command_prefix):
            return [module]
    return [module for module in MODULES if not module.command_prefix]


HANDLERS: Handlers = _LazyHandlers()
