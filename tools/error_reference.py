"""Makes docs/reference/errors.md from the table in errors.toml."""

import tomllib
from pathlib import Path

from markdown_text import generated_page

INTRODUCTION = """\
Every error has a message, which names the place and the fix, and a code, which programs can test. This page gives the
meaning and the fix of each code. The code is its anchor, as in [errors.md#unknown-query](#unknown-query).

| Where the error appears | Where its code is |
| --- | --- |
| A command | Add `--json`, and read `error.code`. The exit status is 2 for bad input, or 3 for a failure |
| Python | `error.code`, on any `rightful.RightfulError` |
| The server | `error.code` in the JSON of the reply |
| A refused operation on a memory | The result's `status` |

A finding is not an error. For a denied call or a rejected row, run `rightful why`. For a SHACL finding, look up its
shape in [the reference](README.md)."""


def error_page():
    sections = tomllib.loads(Path(__file__).with_name("errors.toml").read_text("utf-8"))
    blocks = [INTRODUCTION]
    for title, entries in sections.items():
        blocks.append(f"## {title}")
        for code, (meaning, fix) in sorted(entries.items()):
            blocks += [f"### `{code}`", f"{meaning} **Fix:** {fix}"]
    return generated_page("Errors", blocks, source="tools/errors.toml")
