"""`gate lint` and `gate schema`, which find mistakes in a policy before it runs."""

from pathlib import Path
from typing import Annotated

import typer

from rightful.cli.gate.policy import PolicyArgument
from rightful.cli.options import JsonOption
from rightful.cli.output import FINDING, say, say_json
from rightful.core.display import counted
from rightful.core.errors import BadInput


def lint(
    policy: PolicyArgument,
    tools: Annotated[
        list[Path] | None, typer.Option(metavar="FILE...", help="Lists of MCP, OpenAI or Anthropic tools, in JSON.")
    ] = None,
    # An option takes one value, so those after the first arrive as arguments.
    more_tools: Annotated[list[Path] | None, typer.Argument(hidden=True, metavar="FILE")] = None,
    as_json: JsonOption = False,
) -> None:
    """Find likely mistakes in a policy, without running it. The exit status is 1 if there is any.

    \b
      rightful gate lint gate.yaml
      rightful gate lint gate.yaml --tools shop.json mail.json
    """
    from rightful.gate.authoring.lint.runner import lint_policy

    if more_tools and not tools:
        raise BadInput("bad-option", "Give one policy. Lists of tools go after --tools.")
    findings = lint_policy(policy, *(tools or ()), *(more_tools or ()))
    if as_json:
        say_json({"findings": findings})
    else:
        for finding in findings:
            place = f"{finding.file}:{finding.line}" if finding.line else f"{finding.file}, at {finding.key}"
            say(f"{place}: {finding.code}: {finding.problem}", f"  {finding.fix}")
        note = "" if tools else " With --tools, arguments and their types are checked too."
        say(f"{counted(len(findings), 'finding')}.{note}")
    if findings:
        raise typer.Exit(FINDING)


def schema(as_json: JsonOption = False) -> None:
    """Print the JSON Schema of a policy's file, by which an editor completes and checks its keys.

    \b
      rightful gate schema > gate.schema.json
    """
    from rightful.gate.authoring.editor_schema import policy_schema

    say_json(policy_schema())
