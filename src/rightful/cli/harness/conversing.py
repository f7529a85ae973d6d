"""`harness step` and `harness view`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from rightful.cli.common import FINDING, JsonOption, StoreOption, open_ledger, say, say_json, say_table

if TYPE_CHECKING:
    from rightful.harness.conversation.model import ConversationMessage

app = typer.Typer()
Name = Annotated[str, typer.Argument(help="The conversation's name.")]


def _plain(entry: "ConversationMessage") -> dict[str, object]:
    return asdict(entry) | {"tags": sorted(entry.tags - {entry.kind})}


def _move(entry: "ConversationMessage") -> str:
    return f"{entry.kind} {entry.call}" if entry.call else entry.kind


@app.command()
def step(
    name: Name,
    file: Annotated[str, typer.Argument(help="Actions, as JSON Lines. - is standard input.")],
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Take a conversation through some actions: all of them, or none.

    \b
      rightful harness step fix-tests actions.jsonl
    """
    with open_ledger(store) as ledger:
        steps = ledger.harness.conversation(name).step(file)
    if json:
        say_json([vars(each) | {"messages": list(map(_plain, each.messages))} for each in steps])
    else:
        rows = [(each.id[:10], each.action, each.status, ", ".join(map(_move, each.messages))) for each in steps]
        say_table(("id", "action", "status", "messages"), rows)
    if any(each.status == "conflict" for each in steps):
        raise typer.Exit(FINDING)


@app.command()
def view(
    name: Name,
    role: Annotated[str, typer.Option("--as", help="principal, inferencer, executor or harness.")] = "inferencer",
    log: Annotated[bool, typer.Option("--log", help="Show every message, compacted or not, with no scope.")] = False,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Show what an actor sees of a conversation, and where the conversation stands.

    \b
      rightful harness view fix-tests --as principal
    """
    from rightful.harness.conversation.parsing import role_named

    actor = role_named(role)
    with open_ledger(store) as ledger:
        conversation = ledger.harness.conversation(name)
        state = conversation.state()
        entries = conversation.log() if log else state.view(actor)
    calls = {call: moves[-1].state for call, moves in state.calls.items()}
    if json:
        standing = {key: getattr(state, key) for key in ("turn", "phase", "budget", "window", "tools")}
        say_json({**standing, "calls": calls, "messages": list(map(_plain, entries))})
        return
    rows = [(e.number, e.role, _move(e), e.tool, f"(failed) {e.text}" if e.failed else e.text) for e in entries]
    say_table(("n", "from", "message", "tool", "text"), rows)
    say("", f"Turn {state.turn}, {state.phase}. {state.budget:,} of {state.window:,} tokens are left.")
    for label, pairs in (("Tools", state.tools), ("Open calls", calls)):
        if pairs:
            say(f"{label}: {', '.join(f'{key} ({value})' for key, value in pairs.items())}")
