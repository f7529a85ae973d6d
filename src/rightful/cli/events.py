"""`demo`, `init`, `run` and `declare`."""

import os
import shlex
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from rightful.cli.common import (
    FINDING,
    JsonOption,
    StoreOption,
    open_ledger,
    progress_bar,
    say,
    say_json,
    say_table,
    tell,
)
from rightful.cli.workers import SchedulerOption, WorkersOption
from rightful.core.iris import Iri

if TYPE_CHECKING:
    from rightful import Ledger
    from rightful.algebra.ingestion.summary import IngestionSummary

_EXAMPLES = (
    "print-farm, machine-health, sales-support, fines, protected-endpoint, cache-review, coding-agent or airline"
)
ExampleArgument = Annotated[str, typer.Argument(help=f"An example: {_EXAMPLES}.")]


def demo(name: ExampleArgument = "print-farm", store: StoreOption = None, json: JsonOption = False) -> None:
    """Run a bundled example, and explain its latest action.

    \b
    The store is temporary unless you name one:
      rightful demo
      rightful demo machine-health --store .rightful
    """
    from rightful.demos.examples import SCRIPTS, example
    from rightful.demos.scenes import Scene

    chosen, kept = example(name), store or os.environ.get("RIGHTFUL_STORE")
    with ExitStack() as stack:
        ledger = stack.enter_context(open_ledger(kept or stack.enter_context(TemporaryDirectory(prefix="rightful-"))))
        parts, explanation = ledger.demo(name), None if name in SCRIPTS else ledger.why(ledger.actions(1)[0].iri)
    if json:
        shown = {"runs": parts, "why": explanation} if explanation else {"scenes": parts}
        return say_json({"example": name, **shown})
    say(chosen.about, "")
    for part in parts:
        if isinstance(part, Scene):
            say(part.title)
            say_table(part.columns, part.rows)
        else:
            _say_summary(part)
        say("")
    if explanation:
        say("Why the latest action happened:", "", *explanation.lines(), "")
    if not chosen.needs_store:
        return say(f"This example writes to no store. Next: `rightful init {name}` to edit it.")
    keep = f"rightful query{_store_option(ledger, store)}" if kept else f"rightful demo {name} --store .rightful"
    return say(f"Next: `{keep}` to ask questions, or `rightful init {name}` to edit the example.")


def init(
    name: ExampleArgument,
    folder: Annotated[Path | None, typer.Argument(help="Where to put it. Default: a folder of its name.")] = None,
    json: JsonOption = False,
) -> None:
    """Copy an example out, to edit and run.

    \b
      rightful init machine-health
    """
    from rightful.demos.examples import example

    chosen = example(name)
    target = chosen.copy_to(folder or name)
    commands = [shlex.join(["rightful", "arrows", "declare", str(target / chosen.arrows)])] if chosen.arrows else []
    commands += [
        shlex.join(["rightful", "run", str(target / step.purpose), str(target / step.file)])
        + (f" --entity {step.entity}" if step.entity else "")
        for step in chosen.steps
    ]
    commands += [shlex.join(["rightful", *(word.format(target) for word in words)]) for words in chosen.commands]
    if json:
        return say_json({"folder": target, "run": commands})
    return say(f"Copied {name} to {target}. Run it with:", *(f"  {command}" for command in commands))


def run(
    purpose: Annotated[Path, typer.Argument(help="The purpose, in YAML or Turtle.")],
    files: Annotated[list[str], typer.Argument(help="CSV or JSON Lines, gzipped or not. - is standard input.")],
    entity: Annotated[
        str | None, typer.Option(metavar="NAME", help="Register this entity, and use it for rows that name none.")
    ] = None,
    entity_from_file: Annotated[
        bool, typer.Option("--entity-from-file", help="The same, with each file's name: press-1.csv is press-1.")
    ] = False,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Take events through a purpose, to actions.

    Rows that the store already has are skipped, so run again to resume, or when a file has grown. A bad row is
    recorded, and the rest go on. The exit status is 1 if no row could be evaluated.

    \b
      rightful run machine-health/purpose.yaml readings.csv --entity press-1
      rightful run machine-health/purpose.yaml machines/*.csv --entity-from-file --workers 4
      tail -f reports.jsonl | rightful run print-farm/purpose.yaml -
    """
    with open_ledger(store) as ledger, progress_bar("Running") as progress:
        try:
            summary = ledger.run(
                purpose,
                *files,
                entity=entity,
                entity_from_file=entity_from_file,
                workers=workers,
                scheduler=scheduler,
                progress=progress,
            )
        except KeyboardInterrupt:
            tell("Interrupted. Run the same command again to resume.")
            raise
    if json:
        say_json(summary)
    else:
        _say_summary(summary)
        if latest := summary.latest_action or summary.latest_result:
            say(f"Next: rightful why {Iri(latest).short}{_store_option(ledger, store)}")
    if summary.refused == summary.rows > 0:
        raise typer.Exit(FINDING)


def declare(
    purposes: Annotated[list[Path], typer.Argument(help="Purposes, in YAML or Turtle.")],
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Record purposes without running events, so that they observe others' actions from now on.

    \b
      rightful declare sales-support/retention.yaml
    """
    with open_ledger(store) as ledger:
        keys = [ledger.declare(purpose).key for purpose in purposes]
    return say_json({"declared": keys}) if json else say(f"Declared {', '.join(keys)}.")


def _store_option(ledger: "Ledger", given: str | None) -> str:
    place = ledger.location
    return f" --store {shlex.quote(place.public_setting if place.url else given)}" if given else ""


def _say_summary(summary: "IngestionSummary") -> None:
    say(f"{summary.purpose}: {summary.rows:,} rows, {summary.new:,} new, {summary.duplicates:,} already in the store")
    say(*(f"{count:>9,}  {outcome.replace('-', ' ')}" for outcome, count in summary.outcomes.most_common()))
    if summary.actions:
        say("Actions: " + ", ".join(f"{count:,} {name}" for name, count in summary.actions.most_common()))
    for each in summary.rejections:
        place = f"{each.file} line {each.line}" if each.file else Iri(each.id).short
        say(f"Rejected {each.step}, {each.count:,} × {each.reason}. The first, {place}: {each.message}")
