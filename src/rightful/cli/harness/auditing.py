"""`harness audit`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rightful.cli.common import FINDING, JsonOption, say, say_json, say_table, tell
from rightful.core.errors import BadInput

if TYPE_CHECKING:
    from rightful.harness.audit.report import HarnessAudit

app = typer.Typer()


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    SARIF = "sarif"
    SVG = "svg"


class Threshold(StrEnum):
    NOTE = "note"
    WARNING = "warning"
    ERROR = "error"
    NEVER = "never"


def _say_audit(audit: "HarnessAudit") -> None:
    from rightful.harness.audit.findings import FINDING_RULES
    from rightful.harness.audit.restrictions import list_names
    from rightful.harness.audit.summary import summarize

    several, words = len(audit.agents) > 1, {True: "yes", False: "no", None: "unknown"}
    rows = [
        (
            *(f"{t.agent}/{t.name}" if several else t.name, words[t.writes], t.channel),
            t.level if t.level == t.sandboxed_level else f"{t.level} → {t.sandboxed_level}",
            *(",".join(t.effects) if len(t.effects) < 5 else "all", t.mode, t.basis, t.reason),
        )
        for t in audit.tools
    ]
    say_table(("tool", "writes", "channel", "level", "effects", "mode", "basis", "because"), rows)
    if several:
        say("")
        header = ("agent", "grade", "interface", "χ of its run", "with no funnel")
        chains = [
            (a.name, a.grade, a.interface, f"{a.chain:,.0f}", f"{a.chain_without_funnels:,.0f}") for a in audit.agents
        ]
        say_table(header, chains)
    say("", *(f"{name:21}{value}" for name, value in summarize(audit).items()))
    for rule, (severity, meaning) in FINDING_RULES.items():
        if subjects := [each.subject for each in audit.findings if each.rule == rule]:
            say("", f"{severity}, {rule}: {list_names(subjects, 8)}", f"  {meaning}")
    if audit.restrictions:
        say("", "What lowers χ most, in turn:", *(f"  {each}  (to {each.chi:,.0f})" for each in audit.restrictions))


@app.command()
def audit(
    files: Annotated[list[Path], typer.Argument(help="Tool lists, agent settings, or your own YAML.")],
    since: Annotated[Path | None, typer.Option(metavar="POLICY", help="Show what changed since this policy.")] = None,
    runs: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Recorded runs. Repeatable.")] = None,
    write_policy: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a starter gate policy.")] = None,
    format: Annotated[Format, typer.Option(case_sensitive=False, help="How to write the result.")] = Format.TABLE,
    fail_on: Annotated[Threshold, typer.Option(help="Exit with 1 on a finding this severe.")] = Threshold.ERROR,
    json: JsonOption = False,
) -> None:
    """Grade each tool and the whole set-up, offline.

    \b
      rightful harness audit .claude/settings.json .mcp.json
      rightful harness audit tools.json --runs run.json
      rightful harness audit tools.json --write-policy gate.yaml
      rightful harness audit tools.json --since gate.yaml --format sarif
    """
    from rightful.harness.audit import formats
    from rightful.harness_client import Harness

    if json and format in (Format.SARIF, Format.SVG):
        raise BadInput("conflicting-options", f"Give --json or --format {format}, not both.")
    found = Harness.audit(*files, since=since, runs=runs or ())
    if write_policy:
        Harness.write_policy(*files, to=write_policy)
        tell(f"Wrote {write_policy}.")
    if json or format is Format.JSON:
        say_json(found)
    elif format is Format.SARIF:
        say_json(formats.sarif(found))
    elif format is Format.SVG:
        sys.stdout.buffer.write(formats.svg(found).encode())
    else:
        _say_audit(found)
    order = list(Threshold)
    if any(order.index(Threshold(each.severity)) >= order.index(fail_on) for each in found.findings):
        raise typer.Exit(FINDING)
