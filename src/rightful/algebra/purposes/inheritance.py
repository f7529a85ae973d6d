"""Sub-purposes. A child is stored whole, so that a later change to its parent's file cannot change it."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from rightful.algebra.purposes.model import Inheritance, Purpose
from rightful.core.errors import suggest
from rightful.ledger.declarations.table import Source
from rightful.ledger.declarations.trees import build, tree_of

_NEVER_INHERITED = ("purpose", "version", "description", "inherits")


def inherit(tree: Any, source: Source, *, load: Callable[[Path], Purpose]) -> Any:
    """Add to a purpose's tree its parent's actions, choices and prefixes, and each other section that it lacks.

    A tree that is malformed is passed on, for `build` to say what is wrong with it.
    """
    if not isinstance(tree, dict) or "inherits" not in tree:
        return tree
    link = build(Inheritance, tree["inherits"], source, ("inherits",))
    if link.file is None:
        # This purpose was exported from a store, and is whole already.
        return tree

    parent = load(Path(source.name).parent / link.file)
    inherited = _inherited_sections(parent, link)
    whole = inherited | tree
    if "prefixes" in inherited and isinstance(tree.get("prefixes"), dict):
        whole["prefixes"] = inherited["prefixes"] | tree["prefixes"]
    own_actions = tree.get("actions") or {}
    if not isinstance(own_actions, dict):
        return whole
    repeated = own_actions.keys() & inherited["actions"].keys()
    if repeated:
        problem = f"it is inherited from {parent.name}. To replace it, list it in `without`."
        raise source.error(("actions", min(repeated)), problem)

    whole["actions"] = inherited["actions"] | own_actions
    own_choices = tree.get("choices") or {}
    if isinstance(own_choices, dict):
        whole["choices"] = _inherited_choices(parent, actions=whole["actions"]) | own_choices
    whole["inherits"] = {"parent": parent.key, "without": list(link.without)}
    return whole


def _inherited_choices(parent: Purpose, *, actions: Collection[str]) -> dict[str, list[str]]:
    """Return the parent's choices, each with those of its actions that the child has."""
    choices = {}
    for choice in parent.choices.values():
        if kept := [name for name in choice.names if name in actions]:
            choices[choice.name] = kept
    return choices


def _inherited_sections(parent: Purpose, link: Inheritance) -> dict[str, Any]:
    """Return the parent's sections, less the actions that the child leaves out."""
    sections = {key: value for key, value in tree_of(parent).items() if key not in _NEVER_INHERITED}
    for name in link.without:
        if name not in sections["actions"]:
            raise link.error("without", f"{parent.name} has no action {name!r}.{suggest(name, parent.actions)}")
        del sections["actions"][name]
    return sections
