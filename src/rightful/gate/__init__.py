"""The gate: it judges each tool call by a policy, and commits its verdict before the tool runs.

Unknown never becomes allowed. To add a key to the policy, or a clause, start at `clauses/__init__.py`.

What users call. These take a session, and do the I/O:

    service.py         `Gate`, which decides on calls and hears what came of them
    decorator.py       `Gate.guard`: a Python function behind the gate
    dispatcher.py      `Gate.carry_out`: running handlers for the actions that purposes emit
    outcome_events.py  Feeding the outcomes of those actions back to their purposes
    attempts.py        A call while it runs, for the decorator and the dispatcher alike
    history.py         `Ledger.calls`: past calls, for the person who looks after the gate
    dry_run.py         `gate check`: recorded conversations, judged with no store
    verdicts.py        The answer that a caller receives
    describe.py        A policy in words

What makes a call ready to be stored:

    values.py          Python values as JSON
    checked_json.py    The bounds on that JSON
    definitions.py     The digest of a function's definition
    paths.py           A call's paths, resolved on this machine

What decides. These take a transaction, and read no clock, file or network:

    commands.py        The kinds of command. `handlers.py` pairs each with its handler
    policy.py          Loading a policy, and storing it
    deciding.py        Judging a call
    clauses/           The six clauses, and the keys that they own
    calls.py           A call, and the names in its arguments
    findings.py        What a check says, and how findings combine
    patterns.py        Matching shell commands and paths
    frames.py          JSON as a graph that SPARQL rules can read
    charges.py         What limits have spent
    outcomes.py        What came of an attempt
    evidence.py        Results, kept as facts for later calls
    reconciliation.py  Settling an attempt whose outcome is unconfirmed
    shadow.py          Labels on calls, and how a policy measures up to them
    state.py           The subjects and their slots
    records.py         The classes of record, which are generated

`approvals.py`, `erasure.py` and `explain.py` are the gate's parts in what all modules share.
"""
