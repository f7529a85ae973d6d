"""Events in the forms that Claude Code, Codex and Gemini CLI send. Their commands are only ever matched, never run."""

import json
from itertools import count

from rightful.integrations.coding_agents import hook

SHELLS = {"claude-code": "Bash", "codex": "Bash", "gemini": "run_shell_command"}


class Agent:
    """One client's session in a project."""

    def __init__(self, client, ledger, policy):
        self.client = client
        self.ledger = ledger
        self.policy = policy
        self.shell = SHELLS[client]
        self._ids = count()

    def event(self, tool, arguments, *, use=None, after=False, **members):
        event = {"session_id": "s", "cwd": str(self.policy.parent), "tool_name": tool, "tool_input": arguments}
        if self.client == "gemini":
            event |= {"hook_event_name": "AfterTool" if after else "BeforeTool", "timestamp": "2027-01-01T00:00:00Z"}
        else:
            event |= {"hook_event_name": "PostToolUse" if after else "PreToolUse", "permission_mode": "default"}
            event["tool_use_id"] = use or f"use-{next(self._ids)}"
        if self.client == "codex":
            event |= {"turn_id": "t", "model": "m"}
        return json.dumps(event | members).encode()

    def send(self, text):
        return hook.answer(self.ledger.session, self.policy, text, client=self.client, root=self.policy.parent)

    def before(self, tool, arguments, **members):
        return self.send(self.event(tool, arguments, **members))

    def after(self, tool, arguments, result="ok", **members):
        """Report a result. For Gemini CLI, that is what the model is shown."""
        response = {"llmContent": result, "returnDisplay": ""} if self.client == "gemini" else result
        return self.send(self.event(tool, arguments, after=True, **{"tool_response": response} | members))

    def run(self, tool, arguments, result="ok", **members):
        """Make a call that the hook has nothing against."""
        use = f"use-{next(self._ids)}"
        assert answer_in(self.before(tool, arguments, use=use)) == "silent"
        assert answer_in(self.after(tool, arguments, result, use=use, **members)) == "silent"

    def answer(self, tool, arguments=None, **members):
        return answer_in(self.before(tool, arguments or {}, **members))


def answer_in(reply):
    """Say what a reply makes the client do. With `wait`, the call is blocked until a person has run a command."""
    if reply.blocks:
        return "wait" if reply.blocks.startswith("ask:") else "block"
    return (reply.output or {}).get("hookSpecificOutput", {}).get("permissionDecision", "silent")
