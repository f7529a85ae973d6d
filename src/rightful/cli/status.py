"""`status`."""

from rightful.cli.options import JsonOption, StoreOption, open_ledger
from rightful.cli.output import say, say_json, say_table
from rightful.cli.run import spell_store_option


def status(store: StoreOption = None, as_json: JsonOption = False) -> None:
    """Show the store's size and the work that waits in it, each with the command that deals with it.

    It writes nothing, and never waits for the index.

    \b
      rightful status
      rightful status --json
    """
    with open_ledger(store) as ledger:
        found = ledger.status()
    if as_json:
        say_json(found)
        return
    from rich.filesize import decimal

    say(f"Store:    {found.store}")
    say(f"Journal:  {decimal(found.journal_bytes)}, {found.entries:,} entries")
    say(f"Index:    {decimal(found.index_bytes) if found.index_bytes else 'none on this host'}")
    say("")
    option = spell_store_option(ledger, store)
    waiting = [
        ("requests", found.requests, "approvals list"),
        ("due timers", found.due_timers, "tick"),
        ("undelivered actions", found.undelivered_actions, "serve --policy FILE"),
        ("unconfirmed attempts", found.unconfirmed_attempts, "gate unconfirmed"),
        ("undelivered notifications", found.undelivered_notifications, "approvals notifications"),
    ]
    if found.unfinished_erasure:
        waiting.append(("unfinished erasure", 1, "erase --finish"))
    rows = [(what, f"{count:,}", f"rightful {command}{option}" if count else None) for what, count, command in waiting]
    say_table(("waiting", "count", "next"), rows)
    say("", f"To erase old conversations: rightful erase --older-than 90d{option}")
