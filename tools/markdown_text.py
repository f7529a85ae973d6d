"""The pieces of Markdown from which the reference's pages are made."""

import re


def prose(text):
    """Escape a text so that Markdown shows it as it is, but for its code spans."""
    parts = re.split(r"(`[^`]+`)", " ".join(text.split()))
    parts[::2] = [re.sub(r"[\\<*_\[$]", r"\\\g<0>", part) for part in parts[::2]]
    return "".join(parts).replace("|", r"\|")


def table(columns, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in (columns, ["---"] * len(columns), *rows))


def generated_page(title, blocks, *, source):
    notice = f"<!-- Written by `make docs`, from {source}. -->"
    return "\n\n".join([f"# {title}", notice, *blocks]) + "\n"
