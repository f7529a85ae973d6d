"""`harness step` and `view`, which take a conversation forward and show it."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from rightful.cli.options import JsonOption, StoreOption, open_ledger
from rightful.cli.output import FINDING, say, say_json, say_table

if TYPE_CHECKING:
    from rightful.harness.conversation.model import ConversationMessage

NameArgument = Annotated[str, typer.Argument(help="The conversation's name.")]


def step(
    name: NameArgument,
    file: Annotated[str, typer.Argument(help="Actions, as JSON Lines. - is standard input.")],
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Take a conversation through some actions: all of them, or none.

    \b
      rightful harness step fix-tests actions.jsonl
    """
    with open_ledger(store) as ledger:
        results = ledger.harness.conversation(name).step(file)
    if as_json:
        objects = []
        for result in results:
            messages = [_message_as_json(message) for message in result.messages]
            objects.append({**vars(result), "messages": messages})
        say_json(objects)
    else:
        rows = []
        for result in results:
            kinds = ", ".join(_show_kind(message) for message in result.messages)
            rows.append((result.id[:10], result.action, result.status, kinds))
        say_table(("id", "action", "status", "messages"), rows)
    if any(result.status == "conflict" for result in results):
        raise typer.Exit(FINDING)


def view(
    name: NameArgument,
    role: Annotated[str, typer.Option("--as", help="principal, inferencer, executor or harness.")] = "inferencer",
    log: Annotated[bool, typer.Option("--log", help="Show every message, compacted or not, with no scope.")] = False,
    store: StoreOption = None,
    as_json: JsonOption = False,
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
        messages = conversation.log() if log else state.view(actor)
    open_calls = {call: moves[-1].state for call, moves in state.calls.items()}
    if as_json:
        say_json(
            {
                "turn": state.turn,
                "phase": state.phase,
                "budget": state.budget,
                "window": state.window,
                "tools": state.tools,
                "calls": open_calls,
                "messages": [_message_as_json(message) for message in messages],
            }
        )
        return

    rows = []
    for message in messages:
        text = f"(failed) {message.text}" if message.failed else message.text
        rows.append((message.number, message.role, _show_kind(message), message.tool, text))
    say_table(("n", "from", "message", "tool", "text"), rows)
    say("", f"Turn {state.turn}, {state.phase}. {state.budget:,} of {state.window:,} tokens are left.")
    _say_states("Tools", state.tools)
    _say_states("Open calls", open_calls)


def _message_as_json(message: "ConversationMessage") -> dict[str, object]:
    """Give a message's fields. Its kind is one of them, and so is left out of its tags."""
    fields = asdict(message)
    fields["tags"] = sorted(message.tags - {message.kind})
    return fields


def _show_kind(message: "ConversationMessage") -> str:
    if message.call:
        return f"{message.kind} {message.call}"
    return message.kind


def _say_states(label: str, states: Mapping[str, object]) -> None:
    if states:
        listed = ", ".join(f"{name} ({state})" for name, state in states.items())
        say(f"{label}: {listed}")
