"""`gate init` and `gate check`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from rightful.cli.common import FINDING, JsonOption, StoreOption, open_ledger, progress_bar, say, say_json, say_table
from rightful.core.display import counted

app = typer.Typer()

PolicyArgument = Annotated[Path, typer.Argument(help="The gate's policy, in YAML.")]


@app.command()
def init(policy: PolicyArgument, store: StoreOption = None, json: JsonOption = False) -> None:
    """Check a policy, and make the store that its gate writes to. A gate itself never makes one.

    \b
      rightful gate init gate.yaml
    """
    with open_ledger(store) as ledger:
        loaded = ledger.gate(policy, create=True).policy
    if json:
        return say_json({"store": ledger.location.name, "version": loaded.version, "tools": list(loaded.tools)})
    return say(f"The policy names {counted(len(loaded.tools), 'tool')}, and its gate writes to {ledger.location.name}.")


@app.command()
def check(
    policy: PolicyArgument,
    transcripts: Annotated[list[Path], typer.Argument(help="Recorded conversations.")],
    at: Annotated[str | None, typer.Option(metavar="TIME", help="When the calls were made. UTC by default.")] = None,
    json: JsonOption = False,
) -> None:
    """Say what the gate would have decided. Nothing is written. The exit status is 1 if it would stop a call.

    \b
      rightful gate check gate.yaml chat.json --at 2024-05-15T20:00Z
    """
    from rightful.core.times import given_time
    from rightful.gate import dry_run as rehearsal

    with progress_bar("Checking") as progress:
        calls = rehearsal.check(policy, *transcripts, at=given_time(at or None), progress=progress)
    stopped, counts = [each for each in calls if each.outcome != "allow"], Counter(each.outcome for each in calls)
    if json:
        say_json({"calls": calls})
    else:
        rows = [(each.transcript, each.run, each.tool, each.outcome, " ".join(each.reasons)) for each in stopped]
        if rows:
            say_table(("transcript", "run", "tool", "outcome", "why"), rows)
        say(f"{len(calls):,} calls: " + ", ".join(f"{counts[each]:,} {each}" for each in ("allow", "ask", "deny")))
    if stopped:
        raise typer.Exit(FINDING)
