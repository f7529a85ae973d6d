"""`harness audit`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rightful.cli.options import JsonOption
from rightful.cli.output import FINDING, say, say_indented, say_json, say_table, tell
from rightful.core.errors import BadInput

if TYPE_CHECKING:
    from rightful.harness.audit.report import HarnessAudit

_MOST_EFFECTS_LISTED = 4
"""There are five effects, so a tool with more than this has them all."""
_MOST_SUBJECTS_LISTED = 8


class Format(StrEnum):
    """The values of --format."""

    TABLE = "table"
    JSON = "json"
    SARIF = "sarif"
    SVG = "svg"


class Threshold(StrEnum):
    """The values of --fail-on, mildest first. No finding is as severe as the last."""

    NOTE = "note"
    WARNING = "warning"
    ERROR = "error"
    NEVER = "never"


def audit(
    files: Annotated[list[Path], typer.Argument(help="Tool lists, agent settings, or your own YAML.")],
    since: Annotated[Path | None, typer.Option(metavar="POLICY", help="Show what changed since this policy.")] = None,
    runs: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Recorded runs. Repeatable.")] = None,
    write_policy: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a starter gate policy.")] = None,
    format: Annotated[Format, typer.Option(case_sensitive=False, help="How to write the result.")] = Format.TABLE,
    fail_on: Annotated[Threshold, typer.Option(help="Exit with 1 on a finding this severe.")] = Threshold.ERROR,
    as_json: JsonOption = False,
) -> None:
    """Grade each tool and the whole set-up, offline.

    \b
      rightful harness audit .claude/settings.json .mcp.json
      rightful harness audit tools.json --runs run.json
      rightful harness audit tools.json --write-policy gate.yaml
      rightful harness audit tools.json --since gate.yaml --format sarif
    """
    from rightful.harness_client import Harness

    if as_json:
        if format in (Format.SARIF, Format.SVG):
            raise BadInput("conflicting-options", f"Give --json or --format {format}, not both.")
        format = Format.JSON
    result = Harness.audit(*files, since=since, runs=runs or ())
    if write_policy:
        Harness.write_policy(*files, to=write_policy)
        tell(f"Wrote {write_policy}.")
    _write_audit(result, format)

    thresholds = list(Threshold)
    failing = thresholds[thresholds.index(fail_on) :]
    if any(Threshold(finding.severity) in failing for finding in result.findings):
        raise typer.Exit(FINDING)


def _write_audit(audit: "HarnessAudit", format: Format) -> None:
    from rightful.harness.audit import formats

    match format:
        case Format.JSON:
            say_json(audit)
        case Format.SARIF:
            say_json(formats.sarif(audit))
        case Format.SVG:
            sys.stdout.buffer.write(formats.svg(audit).encode())
        case Format.TABLE:
            _say_tools(audit)
            _say_agents(audit)
            _say_summary(audit)
            _say_findings(audit)
            _say_restrictions(audit)


def _say_tools(audit: "HarnessAudit") -> None:
    rows = []
    for tool in audit.tools:
        name = tool.name
        if len(audit.agents) > 1:
            name = f"{tool.agent}/{tool.name}"
        level = str(tool.level)
        if tool.sandboxed_level != tool.level:
            level += f" → {tool.sandboxed_level}"
        effects = ",".join(tool.effects)
        if len(tool.effects) > _MOST_EFFECTS_LISTED:
            effects = "all"
        rows.append((name, _yes_or_no(tool.writes), tool.channel, level, effects, tool.mode, tool.basis, tool.reason))
    say_table(("tool", "writes", "channel", "level", "effects", "mode", "basis", "because"), rows)


def _yes_or_no(answer: bool | None) -> str:
    if answer is None:
        return "unknown"
    return "yes" if answer else "no"


def _say_agents(audit: "HarnessAudit") -> None:
    """Compare the agents, if there are several."""
    if len(audit.agents) <= 1:
        return
    rows = []
    for agent in audit.agents:
        chain = f"{agent.chain:,.0f}"
        without_funnels = f"{agent.chain_without_funnels:,.0f}"
        rows.append((agent.name, agent.grade, agent.interface, chain, without_funnels))
    say("")
    say_table(("agent", "grade", "interface", "χ of its run", "with no funnel"), rows)


def _say_summary(audit: "HarnessAudit") -> None:
    from rightful.harness.audit.summary import summarize

    say("")
    for name, value in summarize(audit).items():
        say(f"{name:21}{value}")


def _say_findings(audit: "HarnessAudit") -> None:
    from rightful.harness.audit.findings import FINDING_RULES
    from rightful.harness.audit.restrictions import list_names

    for rule, (severity, meaning) in FINDING_RULES.items():
        subjects = [finding.subject for finding in audit.findings if finding.rule == rule]
        if subjects:
            say("", f"{severity}, {rule}: {list_names(subjects, _MOST_SUBJECTS_LISTED)}", f"  {meaning}")


def _say_restrictions(audit: "HarnessAudit") -> None:
    if audit.restrictions:
        say("", "What lowers χ most, in turn:")
        say_indented(f"{restriction}  (to {restriction.chi:,.0f})" for restriction in audit.restrictions)
