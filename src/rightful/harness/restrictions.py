"""The restrictions that lower χ most. Each is chosen with those before it in force."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from rightful.harness.grades import COUPLINGS
from rightful.harness.setups import Agent, Setup
from rightful.harness.tools import Sandbox, Tool

TIGHT = Sandbox(network=False, reads="workspace", writes="workspace", limits=True)
FUNNEL = 256


@dataclass(frozen=True)
class Restriction:
    """Tools to `sandbox` tightly and to `deny`, or a delegate to `funnel` through a schema. `chi` is what is left."""

    agent: str
    sandbox: list[str]
    deny: list[str]
    funnel: str | None
    saves: float = 0
    chi: float = 0

    def __str__(self) -> str:
        parts = [f"sandbox {listed(self.sandbox)}"] if self.sandbox else []
        parts += [f"deny {listed(self.deny)}"] if self.deny else []
        parts += [f"hold {self.funnel} to a schema of {FUNNEL} replies or fewer"] if self.funnel else []
        return f"{self.agent}: {'; '.join(parts)}"


def listed(names: list[str], most: int = 4) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def _restricted(tool: Tool) -> Tool:
    """A data channel that needs the network is of no use offline, and a tool that is not known cannot be placed."""
    remote = "network" in tool.capability.effects and not tool.capability.runs_code
    return replace(tool, mode="deny") if remote or tool.capability.basis == "unknown" else replace(tool, sandbox=TIGHT)


def _candidates(agent: Agent) -> Iterator[tuple[Restriction, Agent]]:
    top = max((tool.coupling for tool in agent.granted), key=COUPLINGS.index, default="sealed")
    if top not in ("sealed", "pinhole"):
        tools = [_restricted(t) if t.mode != "deny" and t.coupling == top else t for t in agent.tools]
        changed = [new for new, old in zip(tools, agent.tools, strict=True) if new is not old]
        names = ([tool.name for tool in changed if (tool.mode == "deny") is denied] for denied in (False, True))
        yield Restriction(agent.name, next(names), next(names), None), replace(agent, tools=tuple(tools))
    for name in agent.delegates:
        if not agent.funnels(name):
            yield Restriction(agent.name, [], [], name), replace(agent, delegates={**agent.delegates, name: FUNNEL})


def restrictions(setup: Setup, most: int = 3) -> list[Restriction]:
    found: list[Restriction] = []
    while len(found) < most:
        options = [(step, setup.with_agent(new)) for old in setup.order for step, new in _candidates(old)]
        step, after = min(options, key=lambda option: option[1].chi, default=(None, setup))
        if step is None or after.chi >= setup.chi:
            break
        found.append(replace(step, saves=setup.chi - after.chi, chi=after.chi))
        setup = after
    return found
