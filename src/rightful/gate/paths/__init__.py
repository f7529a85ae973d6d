"""Which paths a call touches on this machine. All that reads a disk is here, so that a decision need not.

    site.py        What an adapter says of a call
    of_call.py     Working out what it touches. Rules on paths and the hook's protection both start here
    touches.py     The answer: its paths, and what it does with each
    scripts.py     The part of it that comes from a shell script
    variables.py   The values that a script's words may have
    reach.py       How grep, ripgrep, find and their like go through a folder
    loose_words.py What may be a path in a text that is not parsed
    disk.py        Making a path absolute and following its links, on POSIX or on Windows
    globs.py       The globs of a shell and of a search
    listers.py     The files whose names a program prints for another
    searches.py    The files that a search of a folder reads
    checkouts.py   The other git worktrees of a project
    resolving.py   The little of all this that is stored with a call

The stored paths are matched in `gate/patterns/paths.py`.
"""

from rightful.gate.paths.resolving import HIDDEN_PART, paths_given
from rightful.gate.paths.site import Script, Search, Site

__all__ = ["HIDDEN_PART", "Script", "Search", "Site", "paths_given"]
