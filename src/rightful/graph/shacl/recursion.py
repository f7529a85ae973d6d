"""Whether nodes conform to recursive shapes, which SHACL leaves open.

A node conforms unless some chain of references leads from it to a fault: this is the greatest fixed point. pyshacl
instead stops after a few levels, and passes whatever lies deeper. So it is asked about one level at a time, on the
assumption that the next conforms, and is asked again wherever that turns out to be wrong.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from graphlib import CycleError, TopologicalSorter
from typing import TypeAlias

Question: TypeAlias = tuple[Hashable, Hashable]
"""A shape and a node."""


class Undefined(Exception):
    """A verdict rests on itself among shapes that negate each other. The argument is such a question."""


class Verdicts:
    """The verdicts of the shapes of one cycle on the nodes of one graph.

    `judge` checks one level. For the shapes of this cycle that it comes to, it calls `conforms`.
    """

    def __init__(self, judge: Callable[[Question], bool], *, negates: bool) -> None:
        self._judge = judge
        self._negates = negates
        self._verdicts: dict[Question, bool] = {}
        self._unjudged: deque[Question] = deque()
        self._askers: defaultdict[Question, set[Question]] = defaultdict(set)
        self._asker: Question | None = None
        self._has_new_links = False

    def conforms(self, question: Question) -> bool:
        """Return the verdict or, to `judge`, the verdict so far. Raise Undefined if there is none."""
        if question not in self._verdicts:
            self._verdicts[question] = True
            self._unjudged.append(question)
        if self._asker is None:
            self._settle()
        elif self._asker not in self._askers[question]:
            self._askers[question].add(self._asker)
            self._has_new_links = True
        return self._verdicts[question]

    def _settle(self) -> None:
        doubted: set[Question] = set()
        while self._unjudged or doubted:
            if self._unjudged:
                doubted |= self._revise(self._unjudged.popleft())
            else:
                doubted |= self._revise(doubted.pop())
            if self._negates and self._has_new_links and not self._unjudged:
                self._require_no_circle()
        # What is settled never changes, so nothing need be asked again on its account.
        self._askers.clear()

    def _revise(self, question: Question) -> set[Question]:
        """Judge a question, and return those whose verdicts rested on another answer."""
        self._asker = question
        verdict = self._judge(question)
        self._asker = None
        if verdict == self._verdicts[question]:
            return set()
        self._verdicts[question] = verdict
        return self._askers[question]

    def _require_no_circle(self) -> None:
        """Without a circle, each verdict follows from those below it. With one, they might change for ever."""
        self._has_new_links = False
        try:
            TopologicalSorter(self._askers).prepare()
        except CycleError as error:
            raise Undefined(error.args[1][0]) from None
