"""Reading a file of arrows. What needs the store to check is left to `checks.py`."""

import os
from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter

from rightful.algebra.arrows.model import Arrow, ArrowFile
from rightful.ledger.declarations.files import read_tree
from rightful.ledger.declarations.rdf import check_shapes
from rightful.ledger.declarations.trees import build


def load_arrows(file: str | os.PathLike[str]) -> ArrowFile:
    """Read the arrows in a file, or raise BadInput with the line of the first fault."""
    tree, source = read_tree(file, ArrowFile)
    loaded = build(ArrowFile, tree, source)
    check_shapes(loaded)
    for name, arrow in loaded.arrows.items():
        # A chain is stored as its names, with spaces between them.
        if name.split() != [name]:
            raise arrow.error("", "an arrow's name has no spaces.")
    return loaded


def parts_first(arrows: Mapping[str, Arrow]) -> list[Arrow]:
    """Order a file's arrows so that each composite comes after those of its chain."""
    sorter = TopologicalSorter({name: arrow.chain for name, arrow in arrows.items()})
    try:
        # A chain may also name arrows that are in the store, and not in this file.
        return [arrows[name] for name in sorter.static_order() if name in arrows]
    except CycleError as error:
        cycle = error.args[1]
        raise arrows[cycle[0]].error("via", "it is a composite of itself.") from None
