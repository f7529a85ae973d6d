"""`run`, and `declare`, which records a purpose and runs no events."""

import shlex
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rightful.cli.follow import follow_files, refuse_unfit_options
from rightful.cli.notifications import NotifyArgumentsOption, NotifyOption, PublicUrlOption
from rightful.cli.options import JsonOption, SchedulerOption, StoreOption, WorkersOption, open_ledger
from rightful.cli.output import FINDING, progress_bar, say, say_json, tell
from rightful.core.errors import BadInput
from rightful.core.iris import Iri

if TYPE_CHECKING:
    from rightful.algebra.ingestion.summary import IngestionSummary
    from rightful.client import Ledger


def run(
    purpose: Annotated[Path, typer.Argument(help="The purpose, in YAML or Turtle.")],
    files: Annotated[
        list[str] | None, typer.Argument(help="CSV, JSON, .xlsx, .ods or Parquet. - is standard input.")
    ] = None,
    tool: Annotated[
        str | None, typer.Option(metavar="NAME", help="Take this tool's results, as the gate recorded them, as rows.")
    ] = None,
    stored: Annotated[
        bool, typer.Option("--stored", help="In place of files: the rows that the store has, under any purpose.")
    ] = False,
    entity: Annotated[
        str | None, typer.Option(metavar="NAME", help="Register this entity, and use it for rows that name none.")
    ] = None,
    entity_from_file: Annotated[
        bool, typer.Option("--entity-from-file", help="The same, with each file's name: press-1.csv is press-1.")
    ] = False,
    sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="The sheet to read, in a workbook where several have data.")
    ] = None,
    rows_at: Annotated[
        str | None, typer.Option(metavar="PATH", help="Where the rows are in a JSON document, such as data.items.")
    ] = None,
    max_unreadable: Annotated[
        str, typer.Option(metavar="SHARE", help="Exit with 1 if more than this share of the rows cannot be read.")
    ] = "5%",
    keep_repeats: Annotated[
        bool, typer.Option("--keep-repeats", help="Take a row that several of these files have once for each.")
    ] = False,
    follow: Annotated[
        bool, typer.Option("--follow", help="Keep reading the files as they grow, and fire timers, until stopped.")
    ] = False,
    policy: Annotated[
        Path | None, typer.Option(metavar="FILE", help="With --follow: carry out actions by this policy's handlers.")
    ] = None,
    notify: NotifyOption = False,
    notify_arguments: NotifyArgumentsOption = False,
    public_url: PublicUrlOption = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Take events through a purpose, to actions.

    Rows that the store already has are skipped, so run again to resume, or when a file has grown. A bad row is
    recorded, and the rest go on. The exit status is 1 if too many rows, or all those of a file, cannot be read.

    \b
      rightful run machine-health/purpose.yaml readings.csv --entity press-1
      rightful run machine-health/purpose.yaml machines/*.csv --entity-from-file --workers 4
      tail -f reports.jsonl | rightful run print-farm/purpose.yaml -
      rightful run cold-chain/purpose.yaml readings.csv --follow --policy cold-chain/gate.yaml
      rightful run cold.yaml --tool read_fridge
      rightful run cold-2.yaml --stored
    """
    if follow:
        unfit = {"--tool": tool, "--sheet": sheet, "--keep-repeats": keep_repeats, "--json": as_json}
        refuse_unfit_options(unfit | {"--stored": stored, "--workers": workers, "--scheduler": scheduler})
        follow_files(
            purpose,
            files or (),
            policy=policy,
            entity=entity,
            entity_from_file=entity_from_file,
            rows_at=rows_at,
            notify=notify or notify_arguments,
            notify_arguments=notify_arguments,
            public_url=public_url,
            store=store,
        )
        return
    if policy:
        raise BadInput("conflicting-options", "--policy needs --follow. Loading a file never carries out an action.")
    if notify or notify_arguments or public_url:
        raise BadInput("conflicting-options", "Notifications need --follow, or else `rightful serve --notify`.")
    if not files and tool is None and not stored:
        raise BadInput("no-input", "Name the files of events, - for standard input, a tool with --tool, or --stored.")
    share = _read_share(max_unreadable)
    with open_ledger(store) as ledger, progress_bar("Running") as progress:
        try:
            summary = ledger.run(
                purpose,
                *(files or ()),
                tool=tool,
                stored=stored,
                entity=entity,
                entity_from_file=entity_from_file,
                sheet=sheet,
                rows_at=rows_at,
                workers=workers,
                scheduler=scheduler,
                progress=progress,
                max_unreadable=share,
                keep_repeats=keep_repeats,
            )
        except KeyboardInterrupt:
            tell("Interrupted. Run the same command again to resume.")
            raise
    if as_json:
        say_json(summary)
    else:
        say_summary(summary)
        latest = summary.latest_action or summary.latest_result
        if latest:
            say(f"Next: rightful why {Iri(latest).short}{spell_store_option(ledger, store)}")
    if not summary.ok:
        tell(f"{summary.failure} Mend the cause and run again, or allow more with --max-unreadable.")
        raise typer.Exit(FINDING)


def _read_share(text: str) -> float:
    """Read a share that is written as 5% or as 0.05."""
    try:
        if text.endswith("%"):
            return float(Decimal(text.removesuffix("%")) / 100)
        return float(text)
    except (ValueError, ArithmeticError):
        raise BadInput("bad-share", f"--max-unreadable is a share, such as 5% or 0.05, not {text!r}.") from None


def declare(
    purposes: Annotated[list[Path], typer.Argument(help="Purposes, in YAML or Turtle.")],
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Record purposes without running events, so that they observe others' actions from now on.

    \b
      rightful declare sales-support/retention.yaml
    """
    with open_ledger(store) as ledger:
        declared = [ledger.declare(purpose).key for purpose in purposes]
    if as_json:
        say_json({"declared": declared})
    else:
        say(f"Declared {', '.join(declared)}.")


def spell_store_option(ledger: "Ledger", given: str | None) -> str:
    """Repeat the user's --store, after a space, for a command that we suggest. A password is left out."""
    if not given:
        return ""
    shown = ledger.location.public_setting if ledger.location.url else given
    return f" --store {shlex.quote(shown)}"


def say_summary(summary: "IngestionSummary") -> None:
    """Write what came of an ingestion: its rows by outcome, its actions, and each kind of rejection."""
    say(f"{summary.purpose}: {summary.rows:,} rows, {summary.new:,} new, {summary.duplicates:,} already in the store")
    say_conclusions(summary)
    if summary.waited:
        say(f"{summary.waited:,} rows had waited for their entity, and were evaluated.")
    if summary.passed_over:
        say(f"{summary.passed_over:,} stored rows were passed over: they match no type of event, or lack a column.")
    if summary.outdated:
        say(f"{summary.outdated:,} of the rows in the store were decided on a load that has since been withdrawn.")
        say("They were not evaluated again. For that, raise the purpose's version: its actions will be new ones.")
    if summary.unreadable + summary.unmatched + summary.retracted > summary.refused:
        _say_earlier_problems(summary)
    _say_repeats(summary)
    if summary.late:
        say(
            f"{summary.late:,} rows came after a newer row of their entity, and {summary.too_late:,} of them too late"
            " to count. For them to count at their own times, run the rows oldest first, in a new version or store."
        )
    for notice in summary.notices:
        say(notice)


def say_conclusions(summary: "IngestionSummary") -> None:
    """Write the timers that fired, the outcomes, the actions, and each kind of rejection."""
    if summary.fired:
        fired = ", ".join(f"{count:,} {name}" for name, count in summary.fired.most_common())
        say(f"Timers: {fired}")
    for outcome, count in summary.outcomes.most_common():
        say(f"{count:>9,}  {outcome.replace('-', ' ')}")
    if summary.actions:
        actions = ", ".join(f"{count:,} {name}" for name, count in summary.actions.most_common())
        say(f"Actions: {actions}")
    for rejection in summary.rejections:
        place = f"{rejection.file} line {rejection.line}" if rejection.line else Iri(rejection.id).short
        what = f"{rejection.step}, {rejection.count:,} × {rejection.reason}"
        say(f"Rejected {what}. The first, {place}: {rejection.message}")


def _say_earlier_problems(summary: "IngestionSummary") -> None:
    """Write which rows cannot be read. Those that an earlier run refused are not among the rejections."""
    for name, file in summary.files.items():
        if file.unreadable:
            say(f"{name}: {file.unreadable:,} of {file.rows:,} rows cannot be read. The first, {file.first_problem}")


def _say_repeats(summary: "IngestionSummary") -> None:
    repeating = {name: file for name, file in summary.files.items() if file.repeats}
    for name, file in repeating.items():
        others = ", ".join(f"{count:,} in {other}" for other, count in file.repeats.most_common())
        say(f"{name}: {file.repeats.total():,} of {file.rows:,} rows were skipped as repeats ({others}).")
    if repeating:
        say(
            "To keep them, name all these files in one run with --keep-repeats."
            " If each file is about its own entity, use --entity-from-file."
        )
