"""`conversations`, which lists them, or shows what happened in one."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from rightful.cli.options import JsonOption, StoreOption, open_ledger
from rightful.cli.output import say, say_json, say_table, tell
from rightful.core.display import counted, short
from rightful.core.errors import BadInput

if TYPE_CHECKING:
    from rightful.gate.timelines.events import ConversationEvent
    from rightful.gate.timelines.service import Conversations, Timeline
    from rightful.gate.timelines.summaries import ConversationSummary

_LISTED = 50
_EVENTS_SHOWN = 200
_TEXT_WIDTH = 160
_LONG_DIGEST = re.compile("([0-9a-f]{12})[0-9a-f]{52}$")


def conversations(
    id: Annotated[
        str | None, typer.Argument(help="Show this conversation's timeline. A call's id shows it around that call.")
    ] = None,
    search: Annotated[
        str, typer.Option(metavar="WORDS", help="Only those with these words in their id, title or session facts.")
    ] = "",
    principal: Annotated[str | None, typer.Option(metavar="NAME", help="Only those with this principal.")] = None,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="Only those last active since a time, or within a duration.")
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="TIME", help="Only those last active before a time, or a duration ago.")
    ] = None,
    denied: Annotated[bool, typer.Option("--denied", help="Only those with a denial, or one's denied calls.")] = False,
    waiting: Annotated[
        bool, typer.Option("--waiting", help="Only those with a waiting request, or one's waiting calls.")
    ] = False,
    erased: Annotated[bool, typer.Option("--erased", help="Those that were erased, in place of the others.")] = False,
    before: Annotated[str | None, typer.Option(metavar="PLACE", help="The page of older ones.")] = None,
    after: Annotated[
        str | None, typer.Option(metavar="PLACE", help="The page of later events. 0 is the start.")
    ] = None,
    limit: Annotated[
        int | None, typer.Option(metavar="N", help="The size of a page. Default: 50 conversations, or 200 events.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="No pages, and no text cut short.")] = False,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the conversations, or show the messages, calls, results and answers of one.

    \b
      rightful conversations
      rightful conversations --since 2h --denied
      rightful conversations --search ann
      rightful conversations ticket-7
      rightful conversations ticket-7 --all --json
    """
    if limit is None and not everything:
        limit = _LISTED if id is None else _EVENTS_SHOWN
    if id is not None:
        if search or principal or since or until or erased:
            message = (
                "--search, --principal, --since, --until and --erased choose among conversations. Leave the id out."
            )
            raise BadInput("conflicting-options", message)
        with open_ledger(store) as ledger:
            name, at = _conversation_meant(ledger.conversations, id)
            if before or after:
                at = None
            timeline = ledger.conversations.timeline(
                name, denied=denied, waiting=waiting, at=at, after=after, before=before, limit=limit
            )
        _say_timeline(timeline, as_json=as_json, whole=everything)
        return

    if after is not None or (before is not None and not before.isdecimal()):
        raise BadInput("bad-place", "The list goes on with --before and the number that its last page gave.")
    with open_ledger(store) as ledger:
        # One more shows whether there is another page.
        listed = ledger.conversations.list(
            search,
            principal=principal,
            since=since,
            until=until,
            denied=denied,
            waiting=waiting,
            erased=erased,
            before=None if before is None else int(before),
            limit=limit + 1 if limit and limit > 0 else limit,
        )
    _say_list(listed[:limit], as_json=as_json)
    if limit and len(listed) > limit:
        tell(f"For older ones, add --before {listed[limit - 1].position}, or --all.")


def _conversation_meant(known: "Conversations", id: str) -> tuple[str, str | None]:
    """Give the conversation that has a name, or else the one that has a record, with that record."""
    if not known.has(id):
        with suppress(BadInput):
            if name := known.of(id):
                return name, id
    return id, None


def _say_list(listed: "list[ConversationSummary]", *, as_json: bool) -> None:
    if as_json:
        say_json(listed)
    elif listed:
        header = ("conversation", "principal", "first (UTC)", "last", "calls", "denied", "waiting", "about")
        say_table(header, [row for summary in listed for row in _rows_of(summary, depth=0)])
    else:
        say("No conversation was found.")


def _rows_of(summary: "ConversationSummary", *, depth: int) -> Iterator[tuple[object, ...]]:
    """Yield a conversation's row, and then those of its sub-agents."""
    if summary.erasure:
        yield (summary.id, None, None, None, None, None, None, f"erased  [{short(summary.erasure)}]")
        return
    yield (
        "  " * depth + _short_name(summary),
        ", ".join(summary.principals),
        _show_time(summary.first),
        _show_time(summary.last),
        f"{summary.calls:,}",
        f"{summary.denials:,}",
        f"{summary.waiting:,}",
        None if depth else _about(summary),
    )
    for sub_agent in summary.sub_agents:
        yield from _rows_of(sub_agent, depth=depth + 1)


def _short_name(summary: "ConversationSummary") -> str:
    """Cut the digest in a recorded transcript's name short. What is left still names it."""
    if summary.title is None:
        return summary.id
    return _LONG_DIGEST.sub(r"\1", summary.id)


def _about(summary: "ConversationSummary") -> str:
    from rightful.gate.timelines.events import as_text

    facts = [f"{name}={as_text(value)}" for name, value in summary.session.items()]
    return summary.title or " ".join(facts)


def _say_timeline(timeline: "Timeline", *, as_json: bool, whole: bool) -> None:
    summary = timeline.conversation
    if as_json:
        say_json(timeline)
    elif summary.erasure:
        say(f"This conversation was erased. `rightful why {short(summary.erasure)}` says by whom, and why.")
    else:
        counts = f"{counted(summary.calls, 'call')}, {summary.denials:,} denied, {summary.waiting:,} waiting"
        say(f"{summary.id}: {counts}", "")
        rows = []
        for event in timeline.events:
            who = event.who
            if event.conversation != summary.id:
                who = f"{who or ''} in {event.conversation.removeprefix(summary.id + '/')}".strip()
            time = _show_time(event.time)
            rows.append((time, short(event.id), event.kind, event.outcome, who, _details(event, whole=whole)))
        say_table(("time (UTC)", "id", "event", "outcome", "who", "what"), rows)
    if timeline.earlier:
        tell(f"For earlier events, add --before {timeline.earlier}, or --all.")
    if timeline.later:
        tell(f"For later events, add --after {timeline.later}, or --all.")


def _details(event: "ConversationEvent", *, whole: bool) -> str:
    """Put the rest of an event on one line."""
    from rightful.gate.timelines.events import as_text
    from rightful.provenance.describers import clipped

    parts = [event.tool]
    for value in (event.arguments, event.content):
        if value is not None:
            parts.append(as_text(value) if whole else clipped(as_text(value), _TEXT_WIDTH))
    parts.append(event.note)
    if event.shadow and event.outcome != "allow":
        parts.append("(in shadow, and not enforced)")
    if event.unconfirmed:
        parts.append("(unconfirmed)")
    if event.fate:
        parts.append(f"({event.fate.state}: {event.fate})")
    return " ".join(filter(None, parts))


def _show_time(moment: datetime | None) -> str | None:
    from rightful.core.times import show_to_the_second

    if moment is None:
        return None
    return show_to_the_second(moment).removesuffix(" UTC")
