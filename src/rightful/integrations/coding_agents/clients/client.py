"""What the hook and the installer must know of a coding agent."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from rightful.integrations.coding_agents.events import Event


class Client(NamedTuple):
    """One coding agent."""

    name: str
    """What the command line calls it."""
    title: str
    """What people call it."""
    events: tuple[str, ...]
    """The events for which it is to run the hook."""
    read_event: Callable[[Mapping[str, Any]], Event]
    """Translates the input of one of those events, or raises BadInput."""
    settings_file: str
    """Where the hook is installed, within the project."""
    hook_members: Callable[[int], dict[str, Any]]
    """Gives the members of the hook's entry besides its command, for a timeout in seconds."""
    needs_reason: bool
    """Whether it runs the tool after a hook that fails and prints nothing, whatever the exit status."""
    essential_tools: tuple[str, ...]
    """Tools without which it cannot work."""
    before_use: str
    """What the person must do before it runs a new hook."""
    other_settings_files: tuple[str, ...] = ()
    """Where else in the project it finds hooks."""
