"""Sub-purposes. A child is stored whole, so that a later change to its parent's file cannot change it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from rightful.algebra.purpose import Inheritance, Purpose
from rightful.core.errors import suggest
from rightful.ledger.declarations.table import Source
from rightful.ledger.declarations.trees import build, tree_of

_OWN = ("purpose", "version", "description", "inherits")


def inherit(tree: Any, source: Source, load: Callable[[Path], Purpose]) -> Any:
    """The tree with its parent's sections where it has none, and its parent's actions less those that it leaves out."""
    if not isinstance(tree, dict) or "inherits" not in tree:
        return tree
    link = build(Inheritance, tree["inherits"], source, ("inherits",))
    if link.file is None:
        return tree
    parent = load(Path(source.name).parent / link.file)
    sections = {key: value for key, value in tree_of(parent).items() if key not in _OWN}
    for name in link.without:
        if sections["actions"].pop(name, None) is None:
            raise link.error("without", f"{parent.name} has no action {name!r}.{suggest(name, parent.actions)}")
    own = tree.get("actions") or {}
    if not isinstance(own, dict):
        return sections | tree
    for name in sorted(own.keys() & sections["actions"].keys()):
        raise source.error(
            ("actions", name), f"it is inherited from {parent.name}. To replace it, list it in `without`."
        )
    resolved = {"parent": parent.key, "without": list(link.without)}
    return sections | tree | {"actions": sections["actions"] | own, "inherits": resolved}
