"""Agents with their tools, storage and delegates, and the grades and difficulty that follow from them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

from rightful.core.errors import BadInput
from rightful.harness.grades import Difficulty, Grade, Surface, join
from rightful.harness.tools import Tool

MAX_FUNNEL = 2**64
"""A schema that admits more values than this, as any sentence of free text does, is no funnel."""
MAX_CHAIN = 16


@dataclass(frozen=True)
class Agent:
    """`window` is its context in tokens, and `turn` what one turn takes of it. `reads` and `writes` name storage.

    `delegates` gives, for each agent that it hands work to, how many replies that one can give, or None for any.
    """

    name: str
    tools: tuple[Tool, ...] = ()
    surface: Surface = "trained"
    window: int = 200_000
    turn: int = 2_000
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    delegates: Mapping[str, int | None] = field(default_factory=dict)
    source: str = ""

    @property
    def granted(self) -> list[Tool]:
        return [tool for tool in self.tools if tool.mode != "deny"]

    def funnels(self, delegate: str) -> bool:
        values = self.delegates[delegate]
        return values is not None and values <= MAX_FUNNEL


@dataclass(frozen=True)
class Setup:
    """`harness` is the decision surface of what decides on calls. `why` says what made it so, and `source` where."""

    agents: Mapping[str, Agent]
    harness: Surface = "specified"
    why: str = ""
    difficulty: Difficulty = field(default_factory=Difficulty)
    source: str = ""

    @cached_property
    def order(self) -> list[Agent]:
        """Each delegate before those that hand work to it."""
        try:
            names = list(TopologicalSorter({n: a.delegates for n, a in self.agents.items()}).static_order())
        except CycleError as error:
            circle = " → ".join(reversed(error.args[1]))
            raise BadInput(
                "bad-delegation", f"Delegation goes in a circle: {circle}. A reply needs no entry."
            ) from None
        depths: dict[str, int] = {}
        for name in names:
            depths[name] = 1 + max((depths[each] for each in self.agents[name].delegates), default=0)
            if depths[name] > MAX_CHAIN:
                raise BadInput("bad-delegation", f"{name} starts a chain of more than {MAX_CHAIN} agents.")
        return [self.agents[name] for name in names]

    @cached_property
    def grades(self) -> dict[str, Grade]:
        """Each agent's internal grade: its own, joined with its tools' and with its delegates' interface grades."""
        found: dict[str, Grade] = {}
        for agent in self.order:
            seen = (found[each].funnelled() if agent.funnels(each) else found[each] for each in agent.delegates)
            found[agent.name] = join([Grade("sealed", agent.surface), *(tool.grade for tool in agent.granted), *seen])
        return found

    @cached_property
    def breaking(self) -> list[tuple[Agent, str]]:
        """Each delegation in free text that leads to unconfined writes: a computation channel that writes."""
        writes: dict[str, bool] = {}
        for agent in self.order:
            own = any(tool.invariant != "holds" for tool in agent.granted)
            writes[agent.name] = own or any(writes[each] for each in agent.delegates)
        return [(a, name) for a in self.agents.values() for name in a.delegates if writes[name] and not a.funnels(name)]

    def chains(self, *, funnels: bool = True) -> dict[str, float]:
        """χ of each agent's whole run. Each turn is one choice of its own, and one reply from each delegate."""
        found: dict[str, float] = {}
        for agent in self.order:
            replies = [
                min(found[name], math.log2(values)) if funnels and values else found[name]
                for name, values in agent.delegates.items()
            ]
            found[agent.name] = agent.window / agent.turn * (self.difficulty.bits(agent.surface) + sum(replies))
        return found

    @cached_property
    def chi(self) -> float:
        """χ of every agent's grade, and what delegation adds to each agent's run."""
        chains, bits = self.chains(), self.difficulty.bits
        added = sum(chains[each.name] - each.window / each.turn * bits(each.surface) for each in self.order)
        return sum(map(self.difficulty.chi, self.grades.values())) + added

    def with_agent(self, agent: Agent) -> "Setup":
        return replace(self, agents={**self.agents, agent.name: agent})
