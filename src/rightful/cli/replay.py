"""`replay`."""

from rightful.cli.baseline import AgainstOption, WithOption, report_comparison
from rightful.cli.options import JsonOption, SchedulerOption, StoreOption, WorkersOption, open_ledger
from rightful.cli.output import progress_bar
from rightful.cli.verify import report_audit
from rightful.core.errors import BadInput


def replay(
    purpose: WithOption = None,
    against: AgainstOption = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run the commands again, and check that the same records come out. Nothing is written.

    Entries that another revision of the logic decided are taken as they are stored, and counted.

    With another version of a purpose, list the actions that it would have added, dropped or changed.

    \b
      rightful replay
      rightful replay --workers 4
      rightful replay --with purpose.yaml --against 1.0.0
    """
    if purpose is not None:
        if workers is not None or scheduler is not None:
            raise BadInput("conflicting-options", "--with runs in one process. Leave out --workers and --scheduler.")
        with open_ledger(store) as ledger, progress_bar("Replaying") as progress:
            comparison = ledger.what_if(purpose, against=against, progress=progress)
        report_comparison(comparison, as_json)
        return
    if against is not None:
        raise BadInput("no-purpose", "--against names the version to replace. Give its replacement with --with.")

    with open_ledger(store) as ledger, progress_bar("Replaying") as progress:
        audit = ledger.replay(progress, workers=workers, scheduler=scheduler)
    replayed = audit.entries - audit.as_stored
    report_audit(audit, as_json, success=f"{replayed:,} entries replay to the same records.")
