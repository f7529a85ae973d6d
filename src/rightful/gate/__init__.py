"""The gate: it judges each tool call by a policy, and commits its verdict before the tool runs.

Unknown never becomes allowed. To add a key to the policy, or a clause, start at `clauses/__init__.py`.

What users call. These take a session, and do the I/O:

    service.py         `Gate`, which decides on calls and hears what came of them
    host.py            What the host tells the gate: outcomes, session facts, the user's words and yes, invalidations
    edits.py           Taking a policy up from its file, and holding it to the loads
    reloading.py       Doing so on a signal, in the proxy and the server
    decorator.py       `Gate.guard`: a Python function behind the gate
    sandboxed.py       `Gate.sandboxed`: the same for a function that gives a command, which runs in a sandbox
    deferred.py        Ending such a call when its function returns a future. `streams.py` does so for a stream
    dispatcher.py      `Gate.carry_out`: running handlers for the actions that purposes emit
    dispatch/          Finding those actions, and running a function, a command or a webhook
    outcome_events.py  Feeding the outcomes of those actions back to their purposes
    attempts.py        A call while it runs, for the decorator and the dispatcher alike
    history.py         `Ledger.calls`: past calls, for the person who looks after the gate
    retention/         `Ledger.erase_older_than`: erasing the conversations that have been idle for long
    dialogue/          `Ledger.harness.conversation`: one conversation, to read, to change and to take step by step
    timelines/         `Ledger.conversations`: the list of conversations, and what happened in each
    authoring/         Tools for a policy's author, such as `gate test` and `gate check`
    verdicts.py        The answer that a caller receives
    spans.py           That answer as an OpenTelemetry span
    enforced_sandboxes.py  The sandboxes that an audit credits, given a policy
    describe.py        A policy in words. `rule_texts.py` has the text of the parts that judged one call
    consequences.py    A call's result, and what rests on it. `impact.py` gives each such call its state

What makes a call ready to be stored:

    preparation.py     A call, from its exact arguments
    hiding.py          What a policy marks as secret, or as not
    results.py         What a tool returned or raised
    envelopes.py       Taking that out of what protocols wrap it in
    values.py          Python values as JSON
    checked_json.py    The bounds on that JSON
    definitions.py     The digest of a function's definition
    schemas/           What a tool takes, from its JSON Schema or its signature
    paths/             A call's paths, resolved on this machine

What decides. These take a transaction, and read no clock, file or network:

    commands.py        The kinds of command. `handlers.py` pairs each with its handler
    policy/            The keys of a policy, loading it, and storing it
    deciding.py        Judging a call
    clauses/           The six clauses, and the keys that they own
    implied.py         The clauses that were not required, which an entry leaves out
    calls.py           A call, and the names in its arguments
    findings.py        What a check says, and how findings combine
    patterns/          Matching shell commands and paths
    tool_names.py      Patterns for the names of tools
    writing_tools.py   Which tools may write
    expressions/       The language of rules
    conversations.py   Session facts. `current_conversation.py` has the conversation that a thread or task is in
    conversation_marks.py  What goes on binding when a conversation is erased. `outlasting.py` works it out
    delegation/        The policy for each principal, and sub-agents
    toolset/           The tools that are granted or revoked in one conversation
    clients.py         What a client has tried, so that `not-after` outlasts its conversations
    asking.py          People's answers on a call, and its requests. `confirmations.py` has the end user's
    budgets/           Levels, budgets of calls and tokens, and how a conversation's grade grew
    charges.py         What an attempt spends
    outcomes.py        What came of an attempt
    evidence/          Results, kept as facts for later calls, and what makes them stale
    reconciliation.py  Settling an attempt whose outcome is unconfirmed
    shadow.py          Labels on calls, and how a policy measures up to them
    state.py           The subjects and their slots
    records.py         The classes of record, which are generated

`approvals.py`, `erasure.py` and `explain.py` are the gate's parts in what all modules share.
So is `derived.py`, which gives queries each call's agent and plan and, through `json_fields.py`, its fields.
"""
