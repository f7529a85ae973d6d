"""The gate as a hook of Claude Code, Codex and Gemini CLI.

Answering an event, which happens before and after every tool call:

    process.py         The hook as a process, in which every failure blocks
    resident/          A process that keeps the hook's code loaded between events
    clients/           What differs between the clients: their events, their tools and their settings
    events.py          An event, in terms that no client owns
    hook.py            Judging a call, and recording what came of it
    replies.py         The answer
    pairing.py         Finding what was decided before a call ran
    protection/        What the agent may not touch, whatever the policy says

Installing the hook:

    installation.py    `install_hook` and `uninstall_hook`
    starter.yaml       The policy that a project starts with
    stores.py          Where a project's store is kept
    command.py         The command by which a client starts the hook
    settings.py        The hook's place in a client's settings
    json_edits.py      Changing JSON, with all else in its text kept
"""
