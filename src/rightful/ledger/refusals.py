"""What happens when loaded shapes refuse a command.

Most commands just fail. But a row or a call must leave a record, so its module has a `refusals.py` with a function
`substitute`, which is a `Substitute`.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from rightful.core.errors import BadInput
from rightful.core.modules import MODULES
from rightful.ledger.command import Command
from rightful.ledger.revisions import ModuleHandler
from rightful.ledger.transaction import Handlers

Substitute: TypeAlias = Callable[[Sequence[Command], str], list[Command] | None]
"""Given a refused command with the rest of its batch, and the reason, this gives the commands to decide in their place.

It gives None if the batch is to fail. What takes the refused command's place must be exempt from the shapes.
"""


class ShapeRefusal(BadInput):
    """Loaded shapes refused a command or a load. Its code is `breaks-shape`, and its field `violations` says why.

    Attributes:
        position: The place of the refused command in its batch.
        reason: A sentence that names the shape and says what it wants.
        decided: The commands of the batch that had been decided, with those for which others were postponed.
        given: How many of those the batch began with.
    """

    position = 0
    decided: Sequence[Command] = ()
    given = 0
    reason = ""

    def substitutes(self, commands: Sequence[Command], handlers: Handlers) -> list[Command]:
        """Give what to decide in the place of the refused command and those after it, or else raise this error."""
        rest = commands[self.position :]
        handler = handlers[rest[0].kind]
        for module in MODULES:
            if isinstance(handler, ModuleHandler) and handler.module == module.name:
                part = module.optional_part("refusals")
                substitutes: list[Command] | None = part.substitute(rest, self.reason) if part else None
                if substitutes is not None:
                    return substitutes
        raise self
