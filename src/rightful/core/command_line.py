"""The one table of the command line. Its help is made from this, and so is the list of what a guarded agent may run.

To add a command, write its function in a file under `rightful/cli`, and give it a row here. A row holds only names, so
the Claude Code hook reads the table without importing Typer or any command.
"""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple


class Access(Enum):
    """What a command may do, with any of its options. Bringing an index up to date is not writing.

    Nor is noting that the files of a memory's check have changed.
    """

    READS = auto()
    """It leaves the store as it is, and signs nothing. A guarded agent may run it."""
    RESTRICTED = auto()
    """It also leaves the store as it is, and signs nothing, but a guarded agent may not run it."""
    WRITES = auto()
    """It may write to a store, or sign. A guarded agent may not run it."""


class CliCommand(NamedTuple):
    """One command, or one subcommand of a group."""

    name: str
    function: str
    """Where its function is within `rightful.cli`, as `module:name`. The function's docstring is its help."""
    access: Access


class CliGroup(NamedTuple):
    """Commands that share their first word, in the order in which its help lists them."""

    name: str
    help: str
    commands: tuple[CliCommand, ...]
    everyday: tuple[str, ...] = ()
    """The names that its help lists first, in this order. If there are any, the rest stand under "Advanced"."""


_GATE = CliGroup(
    name="gate",
    help="Stand in front of an agent's tool calls.",
    commands=(
        CliCommand("init", "gate.policy:init", Access.WRITES),
        CliCommand("test", "gate.policy:test", Access.READS),
        CliCommand("lint", "gate.lint:lint", Access.READS),
        CliCommand("schema", "gate.lint:schema", Access.READS),
        CliCommand("check", "gate.recordings:check", Access.READS),
        CliCommand("suggest", "gate.suggest:suggest", Access.RESTRICTED),
        CliCommand("install", "gate.installation:install", Access.WRITES),
        CliCommand("uninstall", "gate.installation:uninstall", Access.WRITES),
        CliCommand("hook", "gate.hook:hook", Access.WRITES),
        CliCommand("hook-settings", "gate.hook:hook_settings", Access.WRITES),
        CliCommand("rules", "gate.policy:rules", Access.READS),
        CliCommand("confirm", "gate.calls:confirm", Access.WRITES),
        CliCommand("unconfirmed", "gate.calls:unconfirmed", Access.READS),
        CliCommand("reconcile", "gate.calls:reconcile", Access.WRITES),
        CliCommand("label", "gate.calls:label", Access.WRITES),
        CliCommand("report", "gate.calls:report", Access.READS),
        CliCommand("afresh", "gate.proxy:afresh", Access.WRITES),
        CliCommand("proxy", "gate.proxy:proxy", Access.WRITES),
    ),
)

_APPROVALS = CliGroup(
    name="approvals",
    help="Answer the queued, proposed and held work.",
    commands=(
        CliCommand("list", "approvals:list_requests", Access.READS),
        CliCommand("history", "approvals:history", Access.READS),
        CliCommand("enrol", "approvals:enrol", Access.WRITES),
        CliCommand("approve", "approvals:approve", Access.WRITES),
        CliCommand("deny", "approvals:deny", Access.WRITES),
        CliCommand("notifications", "notifications:list_notifications", Access.RESTRICTED),
    ),
)

_CONTRACT = CliGroup(
    name="contract",
    help="Commit a task to the skills and tools that it needs, and to no others.",
    everyday=("import", "review", "propose", "commit", "show", "catalogue", "grants", "revoke"),
    commands=(
        CliCommand("assess", "contract.fulfilment:assess", Access.WRITES),
        CliCommand("show", "contract.fulfilment:show", Access.RESTRICTED),
        CliCommand("propose", "contract.proposals:propose", Access.WRITES),
        CliCommand("commit", "contract.commitment:commit", Access.WRITES),
        CliCommand("resolve", "contract.contracts:resolve", Access.WRITES),
        CliCommand("receipt", "contract.contracts:receipt", Access.WRITES),  # With --reword.
        CliCommand("issue", "contract.contracts:issue", Access.WRITES),
        CliCommand("export", "contract.contracts:export", Access.RESTRICTED),
        CliCommand("verify", "contract.contracts:verify", Access.RESTRICTED),
        CliCommand("diff", "contract.contracts:diff", Access.RESTRICTED),
        CliCommand("register", "contract.providers:register", Access.WRITES),
        CliCommand("withdraw", "contract.providers:withdraw", Access.WRITES),
        CliCommand("bind", "contract.providers:bind", Access.WRITES),
        CliCommand("grant", "contract.grants:grant", Access.WRITES),
        CliCommand("revoke", "contract.grants:revoke", Access.WRITES),
        CliCommand("grants", "contract.grants:grants", Access.RESTRICTED),
        CliCommand("compose", "contract.contracts:compose", Access.WRITES),
        CliCommand("redact", "contract.governance:redact", Access.WRITES),
        CliCommand("override", "contract.governance:override", Access.WRITES),
        CliCommand("overrides", "contract.governance:overrides", Access.RESTRICTED),
        CliCommand("authorize", "contract.decisions:authorize", Access.WRITES),
        CliCommand("executable", "contract.decisions:executable", Access.WRITES),
        CliCommand("replay", "contract.decisions:replay", Access.RESTRICTED),
        CliCommand("publish", "contract.catalogue:publish", Access.WRITES),
        CliCommand("import", "contract.candidates:import_catalogue", Access.WRITES),
        CliCommand("expand", "contract.catalogue:expand", Access.WRITES),
        CliCommand("evolve", "contract.catalogue:evolve", Access.WRITES),
        CliCommand("attest", "contract.catalogue:attest", Access.WRITES),
        CliCommand("check", "contract.catalogue:check", Access.WRITES),
        CliCommand("review", "contract.candidates:review", Access.WRITES),
        CliCommand("mark", "contract.catalogue:mark", Access.WRITES),
        CliCommand("catalogue", "contract.catalogue:catalogue", Access.RESTRICTED),
    ),
)

_MEMORY = CliGroup(
    name="memory",
    help="Keep an agent's beliefs, branches, context and decisions.",
    everyday=("init", "resume", "recall", "observe", "claim", "beliefs", "retire", "agree", "end", "lesson", "decide"),
    commands=(
        CliCommand("init", "memory.orientation:init", Access.WRITES),
        CliCommand("observe", "memory.beliefs:observe", Access.WRITES),
        CliCommand("claim", "memory.beliefs:claim", Access.WRITES),
        CliCommand("apply", "memory.beliefs:apply", Access.WRITES),
        CliCommand("fork", "memory.branches:fork", Access.WRITES),
        CliCommand("orient", "memory.orientation:orient", Access.WRITES),
        CliCommand("retire", "memory.beliefs:retire", Access.WRITES),
        CliCommand("merge", "memory.branches:merge", Access.WRITES),
        CliCommand("beliefs", "memory.beliefs:beliefs", Access.RESTRICTED),
        CliCommand("resume", "memory.resume:resume", Access.RESTRICTED),
        CliCommand("agree", "memory.resume:agree", Access.WRITES),
        CliCommand("end", "memory.resume:end", Access.WRITES),
        CliCommand("agreements", "memory.resume:agreements", Access.RESTRICTED),
        CliCommand("lesson", "memory.resume:lesson", Access.WRITES),
        CliCommand("settle", "memory.resume:settle", Access.WRITES),
        CliCommand("packet", "memory.decisions:packet", Access.RESTRICTED),
        CliCommand("decide", "memory.decisions:decide", Access.WRITES),
        CliCommand("export", "memory.handoff:export", Access.RESTRICTED),
        CliCommand("import", "memory.handoff:import_handoff", Access.WRITES),
        CliCommand("check", "memory.checks:check", Access.WRITES),
        CliCommand("recheck", "memory.checks:recheck", Access.WRITES),
        CliCommand("recall", "memory.recall:recall", Access.RESTRICTED),
        CliCommand("search", "memory.beliefs:search", Access.RESTRICTED),
        CliCommand("criterion", "memory.assessments:criterion", Access.WRITES),
        CliCommand("witness", "memory.assessments:witness", Access.WRITES),
        CliCommand("assess", "memory.assessments:assess", Access.WRITES),
        CliCommand("assessments", "memory.assessments:assessments", Access.RESTRICTED),
        CliCommand("propose", "memory.candidates:propose", Access.WRITES),
        CliCommand("accept", "memory.candidates:accept", Access.WRITES),
        CliCommand("reject", "memory.candidates:reject", Access.WRITES),
        CliCommand("return-path", "memory.decisions:return_path", Access.RESTRICTED),
    ),
)

_HARNESS = CliGroup(
    name="harness",
    help="Audit what an agent's tools can do, and what it did with them.",
    commands=(
        CliCommand("audit", "harness.audit:audit", Access.READS),
        CliCommand("report", "harness.transcripts:report", Access.RESTRICTED),
        CliCommand("import", "harness.transcripts:import_transcripts", Access.WRITES),
        CliCommand("step", "harness.conversations:step", Access.WRITES),
        CliCommand("view", "harness.conversations:view", Access.RESTRICTED),
        CliCommand("grant", "harness.conversations:grant", Access.WRITES),
        CliCommand("revoke", "harness.conversations:revoke", Access.WRITES),
    ),
)

_ARROWS = CliGroup(
    name="arrows",
    help="Declare and audit the ways by which meaning passes between purposes.",
    commands=(
        CliCommand("list", "arrows:list_arrows", Access.RESTRICTED),
        CliCommand("declare", "arrows:declare", Access.WRITES),
        CliCommand("remove", "arrows:remove", Access.WRITES),
    ),
)

_BASELINE = CliGroup(
    name="baseline",
    help="Freeze inputs and actions, and compare with them.",
    commands=(
        CliCommand("save", "baseline:save", Access.RESTRICTED),
        CliCommand("compare", "baseline:compare", Access.RESTRICTED),
    ),
)

_TOKENS = CliGroup(
    name="tokens",
    help="Say who may use the server.",
    commands=(
        CliCommand("create", "tokens:create", Access.WRITES),
        CliCommand("list", "tokens:list_tokens", Access.RESTRICTED),
        CliCommand("revoke", "tokens:revoke", Access.WRITES),
    ),
)

SECTIONS: dict[str, tuple[CliCommand | CliGroup, ...]] = {
    "Start": (
        CliCommand("demo", "demo:demo", Access.WRITES),
        CliCommand("init", "demo:init", Access.RESTRICTED),
    ),
    "Guard an agent": (
        _GATE,
        CliCommand("sandbox", "sandbox:sandbox", Access.WRITES),
        CliCommand("conversations", "conversations:conversations", Access.RESTRICTED),
        _APPROVALS,
        _CONTRACT,
        _MEMORY,
        _HARNESS,
    ),
    "Take events to actions": (
        CliCommand("run", "run:run", Access.WRITES),
        CliCommand("declare", "run:declare", Access.WRITES),
        CliCommand("tick", "tick:tick", Access.WRITES),
        _ARROWS,
        _BASELINE,
    ),
    "Explain and correct": (
        CliCommand("why", "why:why", Access.READS),
        CliCommand("trace", "trace:trace", Access.READS),
        CliCommand("impact", "retract:impact", Access.READS),
        CliCommand("retract", "retract:retract", Access.WRITES),
        CliCommand("merge", "corrections:merge", Access.WRITES),
        CliCommand("trust", "corrections:trust", Access.WRITES),
    ),
    "Use the graph": (
        CliCommand("load", "load:load", Access.WRITES),
        CliCommand("loads", "load:loads", Access.RESTRICTED),
        CliCommand("describe", "describe:describe", Access.RESTRICTED),
        CliCommand("query", "query:query", Access.READS),
        CliCommand("validate", "validate:validate", Access.READS),
        CliCommand("export", "export:export", Access.READS),
        CliCommand("reason", "reason:reason", Access.RESTRICTED),
    ),
    "Check and keep the record": (
        CliCommand("status", "status:status", Access.RESTRICTED),
        CliCommand("verify", "verify:verify", Access.READS),
        CliCommand("replay", "replay:replay", Access.READS),
        CliCommand("anchor", "anchor:anchor", Access.WRITES),
        CliCommand("bundle", "bundle:bundle", Access.WRITES),
        CliCommand("copy", "copy:copy", Access.WRITES),
        CliCommand("erase", "erase:erase", Access.WRITES),
    ),
    "Serve": (
        CliCommand("serve", "serve:serve", Access.WRITES),
        CliCommand("mcp", "mcp:mcp", Access.WRITES),
        _TOKENS,
    ),
}
"""What `rightful --help` lists under each heading."""


def all_commands() -> Iterator[tuple[str, CliCommand]]:
    """Yield every command and subcommand, after the words that run it, such as `why` or `gate check`."""
    for rows in SECTIONS.values():
        for row in rows:
            if isinstance(row, CliGroup):
                for command in row.commands:
                    yield f"{row.name} {command.name}", command
            else:
                yield row.name, row
