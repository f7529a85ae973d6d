"""The Python API. Every command is a thin call to it."""

from rightful.api.answers import Answers
from rightful.api.examples import Examples
from rightful.api.graph import Graphs


class Ledger(Examples, Answers, Graphs):
    """A store, and all that can be done with it. Any number of threads and processes may use one store at once.

    `store` is a folder: by default $RIGHTFUL_STORE, or else `.rightful`. The first write creates it.
    """
