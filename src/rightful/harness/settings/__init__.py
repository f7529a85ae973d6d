"""Reads a set-up from the files that configure agents. Nothing that a file names is run or contacted.

Only names leave a settings file, because a rule's scope, a command, an address and a variable can each hold a secret.

- `loader`: `load_setup`, from files to a set-up. Start here.
- `formats`: whose settings a JSON document is.
- `sections`: an object in a settings file, with typed access to its members.
- `merge`: the tools that several files give together, each with its mode.
- `claude_code`, `gemini`: what the settings of those coding agents mean.
- `servers`: the servers in an MCP client's configuration.
- `rules`: permission rules, and the mode that they give a tool.
- `named_tools`: tools of which only the name is known.

Lists of tools need no grading to be read, so their reader is `rightful.connectors.tool_lists`.
"""
