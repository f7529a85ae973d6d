"""The Python API. Every command is a thin call to it."""

from rightful.api.answers import Answers
from rightful.api.approvals import Approvals
from rightful.api.arrows import Arrows
from rightful.api.baselines import Baselines
from rightful.api.contracts import Contracts
from rightful.api.corrections import Corrections
from rightful.api.examples import Examples
from rightful.api.graph import Graphs
from rightful.api.harness import Harness
from rightful.api.memory import Memory
from rightful.api.traces import Traces
from rightful.api.what_if import WhatIf


class Ledger(Examples, Corrections, Traces, WhatIf, Answers, Graphs):
    """A store, and all that can be done with it. Any number of threads and processes may use one store at once.

    `store` is a folder: by default $RIGHTFUL_STORE, or else `.rightful`. The first write creates it.
    """

    @property
    def approvals(self) -> Approvals:
        return Approvals(self)

    @property
    def arrows(self) -> Arrows:
        return Arrows(self)

    @property
    def baseline(self) -> Baselines:
        return Baselines(self)

    @property
    def contracts(self) -> Contracts:
        return Contracts(self)

    @property
    def harness(self) -> Harness:
        return Harness(self)

    def memory(self, branch: str) -> Memory:
        return Memory(self, branch)
