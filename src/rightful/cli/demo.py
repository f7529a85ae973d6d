"""`demo` and `init`, which run a bundled example and copy one out."""

import os
import shlex
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from rightful.cli.options import JsonOption, StoreOption, open_ledger
from rightful.cli.output import say, say_indented, say_json, say_table
from rightful.cli.run import say_summary, spell_store_option

if TYPE_CHECKING:
    from rightful.algebra.ingestion.summary import IngestionSummary
    from rightful.demos.examples import Example
    from rightful.demos.scenes import Scene

_EXAMPLES = (
    "refunds, print-farm, machine-health, cold-chain, sales-support, fines, protected-endpoint, cache-review, "
    "coding-agent, airline, retail, suppliers or delegation"
)
ExampleArgument = Annotated[str, typer.Argument(help=f"An example: {_EXAMPLES}.")]


def demo(name: ExampleArgument = "refunds", store: StoreOption = None, as_json: JsonOption = False) -> None:
    """Run a bundled example. By default an agent is stopped, fetches its evidence and acts.

    \b
    The store is temporary unless you name one:
      rightful demo
      rightful demo machine-health --store .rightful
    """
    from rightful.demos.examples import SCRIPTS, example

    chosen = example(name)
    lasting_store = store or os.environ.get("RIGHTFUL_STORE")
    explanation = None
    with ExitStack() as stack:
        location = lasting_store or stack.enter_context(TemporaryDirectory(prefix="rightful-"))
        ledger = stack.enter_context(open_ledger(location))
        parts = ledger.demo(name)
        if name not in SCRIPTS:  # A scripted example emits no action; its scenes explain themselves.
            latest_action = ledger.actions(1)[0]
            explanation = ledger.why(latest_action.iri)

    if as_json:
        if explanation:
            say_json({"example": name, "runs": parts, "why": explanation})
        else:
            say_json({"example": name, "scenes": parts})
        return

    say(chosen.about, "")
    for part in parts:
        _say_part(part)
    if explanation:
        say("Why the latest action happened:", "", *explanation.lines(), "")
    if not chosen.needs_store:
        say(f"This example writes to no store. Next: `rightful init {name}` to edit it.")
        return
    if lasting_store:
        next_command = f"rightful query{spell_store_option(ledger, store)}"
    else:
        next_command = f"rightful demo {name} --store .rightful"
    say(f"Next: `{next_command}` to ask questions, or `rightful init {name}` to edit the example.")


def _say_part(part: "Scene | IngestionSummary") -> None:
    from rightful.demos.scenes import Scene

    if not isinstance(part, Scene):
        say_summary(part)
    elif part.explanation:
        say(part.title, *part.explanation.lines())
    else:
        say(part.title)
        say_table(part.columns, part.rows)
    say("")


def init(
    name: ExampleArgument,
    folder: Annotated[Path | None, typer.Argument(help="Where to put it. Default: a folder of its name.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Copy an example out, to edit and run.

    \b
      rightful init machine-health
    """
    from rightful.demos.examples import example

    chosen = example(name)
    target = chosen.copy_to(folder or name)
    commands = _commands_to_run(chosen, target)
    if as_json:
        say_json({"folder": target, "run": commands})
        return
    say(f"Copied {name} to {target}. Run it with:")
    say_indented(commands)


def _commands_to_run(example: "Example", folder: Path) -> list[str]:
    """Spell out the shell commands that run the copy of an example in a folder."""
    commands = []
    if example.arrows:
        commands.append(shlex.join(["rightful", "arrows", "declare", str(folder / example.arrows)]))
    for step in example.steps:
        command = shlex.join(["rightful", "run", str(folder / step.purpose), str(folder / step.file)])
        if step.entity:
            command += f" --entity {step.entity}"
        commands.append(command)
    for template in example.commands:
        words = [word.format(folder) for word in template]
        commands.append(shlex.join(["rightful", *words]))
    return commands
