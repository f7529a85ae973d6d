"""`gate init`, `test`, `check` and `rules`, which set a policy up, try it out and put it in words."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rightful.cli.options import JsonOption, StoreOption, open_ledger
from rightful.cli.output import FINDING, progress_bar, say, say_json, say_table
from rightful.core.display import counted

if TYPE_CHECKING:
    from rightful.gate.dry_run import CheckedCall

PolicyArgument = Annotated[Path, typer.Argument(help="The gate's policy, in YAML.")]


def init(policy: PolicyArgument, store: StoreOption = None, as_json: JsonOption = False) -> None:
    """Check a policy, and make the store that its gate writes to. A gate itself never makes one.

    \b
      rightful gate init gate.yaml
    """
    with open_ledger(store) as ledger:
        loaded = ledger.gate(policy, create=True).policy
    if as_json:
        say_json({"store": ledger.location.name, "version": loaded.version, "tools": list(loaded.tools)})
    else:
        say(f"The policy names {counted(len(loaded.tools), 'tool')}, and its gate writes to {ledger.location.name}.")


def test(policy: PolicyArgument, as_json: JsonOption = False) -> None:
    """Run the tests in a policy, and list the rules that none made fail. The exit status is 1 on a wrong outcome.

    \b
      rightful gate test gate.yaml
    """
    from rightful.gate.authoring.testing import run_tests

    with progress_bar("Testing") as progress:
        report = run_tests(policy, progress=progress)
    if as_json:
        say_json(report)
    else:
        say(*report.lines())
    if report.failed:
        raise typer.Exit(FINDING)


def check(
    policy: PolicyArgument,
    transcripts: Annotated[list[Path], typer.Argument(help="Recorded conversations.")],
    at: Annotated[str | None, typer.Option(metavar="TIME", help="When the calls were made. UTC by default.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Say what the gate would have decided. Nothing is written. The exit status is 1 if it would stop a call.

    \b
      rightful gate check gate.yaml chat.json --at 2024-05-15T20:00Z
    """
    from rightful.core.times import given_time
    from rightful.gate import dry_run

    with progress_bar("Checking") as progress:
        calls = dry_run.check(policy, *transcripts, at=given_time(at or None), progress=progress)
    if as_json:
        say_json({"calls": calls})
    else:
        _say_checked(calls)
    if any(call.outcome != "allow" for call in calls):
        raise typer.Exit(FINDING)


def _say_checked(calls: Sequence["CheckedCall"]) -> None:
    """List the calls that would be stopped, and count the calls by outcome."""
    rows = []
    for call in calls:
        if call.outcome != "allow":
            rows.append((call.transcript, call.run, call.tool, call.outcome, " ".join(call.reasons)))
    if rows:
        say_table(("transcript", "run", "tool", "outcome", "why"), rows)
    counts = Counter[str](call.outcome for call in calls)
    by_outcome = ", ".join(f"{counts[outcome]:,} {outcome}" for outcome in ("allow", "ask", "deny"))
    say(f"{len(calls):,} calls: {by_outcome}")


def rules(policy: PolicyArgument, as_json: JsonOption = False) -> None:
    """Say what governs each tool that is not denied, in words for an agent's prompt. It needs no store.

    \b
      rightful gate rules gate.yaml
    """
    from rightful.gate.describe import describe_policy, terms_by_tool
    from rightful.gate.policy import load_policy

    loaded = load_policy(policy)
    text = describe_policy(loaded)
    if not as_json:
        say(*text.splitlines())
        return
    tools = {}
    for name, terms in terms_by_tool(loaded).items():
        tools[name] = {"mode": loaded.tools[name].mode, "terms": terms}
    say_json({"text": text, "shadow": loaded.shadow, "tools": tools})
