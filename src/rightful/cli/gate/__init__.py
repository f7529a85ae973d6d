"""The subcommands of `gate`.

- `policy.py`: `init`, `test`, `check` and `rules`.
- `hook.py`: `hook` and `hook-settings`, for Claude Code.
- `calls.py`: `unconfirmed`, `reconcile`, `label` and `report`, on calls that have been judged.
- `proxy.py`: `proxy`, for MCP.
- `options.py`: the options that they share.
"""
