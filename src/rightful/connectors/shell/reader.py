"""`read_script`, which checks a script's size and starts the walk."""

from collections.abc import Sequence
from functools import lru_cache

from rightful.connectors.shell.listing import MAX_LENGTH, TOO_DEEP, Listing, Place
from rightful.connectors.shell.model import Command, Script, Unreadable, Word
from rightful.connectors.shell.statements import Walk


def read_script(script: str | Sequence[str]) -> Script:
    """Read a command line as bash would, without running anything.

    Args:
        script: A text for a shell, or the words of one command that is started without a shell.

    Returns:
        The commands that it may run. If that is not certain, `problem` says why.
    """
    given = script if isinstance(script, str) else tuple(script)
    text = given if isinstance(given, str) else " ".join(given)
    if len(text) > MAX_LENGTH:
        return Script(problem=f"it is longer than {MAX_LENGTH:,} characters")
    if "\0" in text:
        return Script(problem="it holds a null character")
    return _read(given)


@lru_cache(maxsize=8)
def _read(script: str | tuple[str, ...]) -> Script:
    """Read a script. The protection, the patterns and the paths each ask about the same one."""
    listing = Listing()
    walk = Walk(listing)
    try:
        if isinstance(script, str):
            walk.script(Place(script))
        else:
            walk.run(Command(tuple(Word(word) for word in script)), Place(""), input_text=None)
    except Unreadable as unreadable:
        listing.note(str(unreadable))
    except RecursionError:
        listing.note(TOO_DEEP)
    return listing.result()
