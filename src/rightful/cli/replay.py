"""`replay`, and its report on a gate's policy."""

import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from rightful.cli.baseline import report_comparison
from rightful.cli.options import JsonOption, SchedulerOption, StoreOption, WorkersOption, open_ledger
from rightful.cli.output import FINDING, progress_bar, say, say_how_many_more, say_indented, say_json
from rightful.cli.verify import report_audit
from rightful.core.display import counted
from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.times import show_to_the_second

if TYPE_CHECKING:
    from rightful.gate.authoring.replay.report import PolicyReplay, ReplayedCall

_MOST_SHOWN = 50
_APPROVED_SHOWN = 5
_ARGUMENTS_WIDTH = 160


def replay(
    edited: Annotated[
        str | None,
        typer.Option("--with", metavar="FILE", help="A purpose or a gate's policy, to run in place of the old one."),
    ] = None,
    against: Annotated[
        str | None,
        typer.Option(
            metavar="VERSION",
            help="What to replace. For a purpose, a version; by default the latest that was used. For a policy, a "
            "version's first digits, or a file for all its versions; by default every policy.",
        ),
    ] = None,
    principal: Annotated[
        str | None, typer.Option(metavar="NAME", help="With a policy: take only this principal's calls.")
    ] = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run the commands again, and check that the same records come out. Nothing is written.

    Entries that another revision of the logic decided are taken as they are stored, and counted.

    With another version of a purpose, list the actions that it would have added, dropped or changed. With an edit of
    the gate's policy, list the calls that it would have decided otherwise. Exit 1 if there are any.

    \b
      rightful replay
      rightful replay --workers 4
      rightful replay --with purpose.yaml --against 1.0.0
      rightful replay --with draft.yaml --against gate.yaml
    """
    if edited is not None:
        if workers is not None or scheduler is not None:
            raise BadInput("conflicting-options", "--with runs in one process. Leave out --workers and --scheduler.")
        _replay_with(edited, against=against, principal=principal, store=store, as_json=as_json)
        return
    if against is not None:
        raise BadInput("no-purpose", "--against names the version to replace. Give its replacement with --with.")
    if principal is not None:
        raise BadInput("no-policy", "--principal chooses among the gate's calls. Give a policy with --with.")

    with open_ledger(store) as ledger, progress_bar("Replaying") as progress:
        audit = ledger.replay(progress, workers=workers, scheduler=scheduler)
    success = f"{audit.entries - audit.as_stored - audit.lost:,} entries replay to the same records."
    if audit.lost:
        success += f" Retention has put {audit.lost:,} more beyond this check."
    report_audit(audit, as_json, success=success)


def _replay_with(file: str, *, against: str | None, principal: str | None, store: str | None, as_json: bool) -> None:
    from rightful.gate.authoring.replay.service import is_policy

    if is_policy(file):
        with open_ledger(store) as ledger, progress_bar("Replaying") as progress:
            report = ledger.calls.replay(file, against=against, principal=principal, progress=progress)
        _report_calls(report, as_json)
        return
    if principal is not None:
        raise BadInput("conflicting-options", f"{file} is a purpose, and --principal is for a gate's policy.")
    with open_ledger(store) as ledger, progress_bar("Replaying") as progress:
        comparison = ledger.what_if(file, against=against, progress=progress)
    report_comparison(comparison, as_json)


def _report_calls(report: "PolicyReplay", as_json: bool) -> None:
    """Write how the calls differ, and exit with 1 if they do."""
    if as_json:
        say_json({"ok": report.ok, **vars(report)})
    else:
        _say_totals(report)
        _say_differences(report.differences)
        _say_undecided(report)
        _say_approved(report.approved_under_other_terms)
    if not report.ok:
        raise typer.Exit(FINDING)


def _by_version(calls: Mapping[str, int]) -> str:
    return ", ".join(f"{counted(count, 'call')} of the policy {version[:12]}" for version, count in calls.items())


def _say_totals(report: "PolicyReplay") -> None:
    say(f"Taken: {_by_version(report.taken) or 'no calls'}.")
    if report.left_out:
        say(f"Left out: {_by_version(report.left_out)}.")
    elif len(report.taken) > 1:
        say("If some of those are not versions of this policy, choose with --against or --principal.")
    if report.erased_entries:
        say(f"Erased entries, which may have been calls: {report.erased_entries:,}.")
    undecided = sum(report.undecided.values())
    counts = f"{len(report.differences):,} changed, {undecided:,} undecided, {report.unchanged:,} the same"
    say(f"Under the policy {report.policy[:12]}: {counts}.")


def _call_text(call: "ReplayedCall") -> str:
    from rightful.provenance.describers import clipped

    arguments = clipped(json.dumps(call.arguments, ensure_ascii=False), _ARGUMENTS_WIDTH)
    place = f" in {call.conversation}" if call.conversation else ""
    time = show_to_the_second(call.time)
    return f"{call.tool} {arguments} by {call.principal}{place}, {time}  [{Iri(call.id).short}]"


def _say_differences(calls: Sequence["ReplayedCall"]) -> None:
    for call in calls[:_MOST_SHOWN]:
        say("", f"{call.before} -> {call.after}: {_call_text(call)}")
        say_indented(f"Before: {reason}" for reason in call.reasons_before)
        say_indented(f"Now: {reason}" for reason in call.reasons)
    say_how_many_more(len(calls[_MOST_SHOWN:]))


def _say_undecided(report: "PolicyReplay") -> None:
    for want, count in report.undecided.items():
        first = next(call for call in report.undecided_calls if call.want == want)
        say("", f"Undecided ({want}): {counted(count, 'call')}, such as {_call_text(first)}")
        say_indented(first.reasons)


def _say_approved(calls: Sequence["ReplayedCall"]) -> None:
    if calls:
        say(
            "", f"The same only if an approver would say yes again, under the new terms: {counted(len(calls), 'call')}."
        )
        say_indented(map(_call_text, calls[:_APPROVED_SHOWN]))
        say_how_many_more(len(calls[_APPROVED_SHOWN:]))
