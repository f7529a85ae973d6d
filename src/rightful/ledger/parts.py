"""Finding a file that only some modules have, such as `erasure.py`, through the registry."""

from importlib.util import find_spec
from types import ModuleType

from rightful.core.modules import Module


def optional_part(module: Module, name: str) -> ModuleType | None:
    """Import one of the files of a module's package, or return None if the module has no such file."""
    if find_spec(f"{module.package}.{name}") is None:
        return None
    return module.part(name)
