"""A sandbox's terms as the harness needs them: to grade a tool by, and to write into a starter policy."""

from dataclasses import replace
from pathlib import Path, PurePosixPath

from rightful.core.client_files import STEERING_NAMES
from rightful.harness.setups import Setup
from rightful.harness.tools import Sandbox
from rightful.sandbox.terms import Reach, SandboxTerms


def bounds_of(terms: SandboxTerms) -> Sandbox:
    """Give the bounds by which a tool is graded under some terms.

    A path outside the workspace counts as anywhere. So does writing what git or a coding agent obeys outside.
    Unix sockets count as the network, since they lead to this machine's services.
    """
    writes = _reach_with(terms.writes, terms.also_writes)
    if any(STEERING_NAMES.intersection(PurePosixPath(path).parts) for path in terms.also_writes):
        writes = "anywhere"
    return Sandbox(
        name=terms.name,
        network=terms.network or terms.unix_sockets,
        reads=_reach_with(terms.reads, (*terms.also_reads, *terms.also_writes)),
        writes=writes,
        limits=terms.limits,
    )


def _reach_with(reach: Reach, paths: tuple[str, ...]) -> Reach:
    if reach == "anywhere" or any(_may_leave_workspace(path) for path in paths):
        return "anywhere"
    if paths:
        return "workspace"
    return reach


def _may_leave_workspace(path: str) -> bool:
    return path.startswith(("/", "~")) or ".." in PurePosixPath(path).parts


def sandboxes_to_enforce(setup: Setup) -> dict[str, SandboxTerms]:
    """Give the sandboxes that a set-up's tools are declared to run in, as a policy in any folder must have them.

    Raises:
        BadInput: The terms of one cannot be enforced.
    """
    sandboxes = {}
    for agent in setup.agents.values():
        for terms in filter(None, (tool.unenforced_sandbox for tool in agent.tools)):
            terms.check()
            sandboxes[terms.name] = _with_absolute_workspace(terms)
    return sandboxes


def _with_absolute_workspace(terms: SandboxTerms) -> SandboxTerms:
    if terms.workspace is None or terms.workspace.startswith("~"):
        return terms
    return replace(terms, workspace=str(Path(terms.written_in.name).absolute().parent / terms.workspace))
