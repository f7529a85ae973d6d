"""Copies docs/ to build/docs, from which Zensical builds the site: `make docs`.

The manual is written to be read in the repository, and the copy differs in what a site needs. Each file or folder
outside docs/ that a page links to gets a page under repository/, so the site depends on no host. Each Mermaid
diagram is drawn as a picture, so the site loads no renderer.
"""

import os
import re
import shutil
from hashlib import sha256
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
NOT_SEARCHED = "---\nsearch:\n  exclude: true\n---\n\n"
PICTURES = (".png", ".svg")
LANGUAGES = {".rq": "sparql", ".ttl": "turtle", ".jsonl": "json", ".cedar": "text", ".csv": "text", "": "text"}
"""The language of each ending whose name is not that of its language."""
MAX_SHOWN_BYTES = 200_000
MAX_LINKED_FILES = 200
"""A folder with more files than this is listed, and its files get no pages."""

CODE_BLOCK = re.compile(r"(?ms)^(?P<fence> *`{3,})(?P<language>[^`\n]*)\n(?P<code>.*?)^(?P=fence)$")
CODE_OR_LINK = re.compile(r"(?P<ticks>`+).+?(?P=ticks)|\]\((?!\w+:)(?P<path>[^)#\s]+)")


class Staging:
    """The site's sources, as they are gathered from a repository."""

    def __init__(self, root):
        self.root = root
        self.docs = root / "docs"
        self.folder = root / "build" / "docs"
        self.drawings = root / "build" / "diagrams"  # It outlasts a build, since each diagram takes a second.
        self.staged = set()

    def stage_all(self):
        shutil.rmtree(self.folder, ignore_errors=True)
        for file in sorted(self.docs.rglob("*")):
            if file.is_file():
                self.stage(file)

    def stage(self, source):
        """Give a file or a folder its place in the site, with all that it links to, and return that place."""
        place = self.place_of(source)
        if source in self.staged:
            return place
        self.staged.add(source)
        place.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            place.write_text(self.listing(source), "utf-8")
        elif source.suffix == ".md":
            place.write_text(self.converted(source), "utf-8")
        elif place.suffix == ".md":
            place.write_text(self.shown_as_code(source), "utf-8")
        else:
            shutil.copyfile(source, place)
        return place

    def place_of(self, source):
        if source.is_relative_to(self.docs) and source.is_file():
            return self.folder / source.relative_to(self.docs)
        # The site's generator passes over names that start with a dot.
        parts = [re.sub(r"^\.", "dot-", part) for part in source.relative_to(self.root).parts]
        place = self.folder.joinpath("repository", *parts)
        if source.is_dir():
            return place / "folder.md"
        if source.suffix in (".md", *PICTURES):
            return place
        return place.with_name(f"{place.name}.md")

    def link(self, source, target):
        """Stage a target, and return the path that leads to it from the page of `source`."""
        if not target.exists():
            raise SystemExit(f"{source} links to {target}, which does not exist.")
        return self.path_from(source, self.stage(target.resolve()))

    def path_from(self, source, place):
        return Path(os.path.relpath(place, self.place_of(source).parent)).as_posix()

    def converted(self, page):
        text = page.read_text("utf-8")
        parts = []
        position = 0
        for block in CODE_BLOCK.finditer(text):
            parts.append(self.converted_prose(page, text[position : block.start()]))
            parts.append(self.picture(page, block["code"]) if block["language"] == "mermaid" else block[0])
            position = block.end()
        parts.append(self.converted_prose(page, text[position:]))
        return "".join(parts)

    def converted_prose(self, page, prose):
        def convert(match):
            if match["path"]:
                return "](" + self.link(page, page.parent / match["path"])
            # In a table, GitHub wants a bar escaped even in code. Python-Markdown would show the backslash.
            line_start = prose.rfind("\n", 0, match.start()) + 1
            if prose.startswith("|", line_start):
                return match[0].replace(r"\|", "|")
            return match[0]

        return with_blank_line_before_lists(CODE_OR_LINK.sub(convert, prose))

    def picture(self, page, diagram):
        import mermaidx  # Only the extra `docs` has it, and the tests run without that.

        drawing = self.drawings / f"{sha256(diagram.encode()).hexdigest()[:16]}.svg"
        if not drawing.exists():
            self.drawings.mkdir(parents=True, exist_ok=True)
            mermaidx.render(diagram).save(str(drawing))
        place = self.folder / "diagrams" / drawing.name
        place.parent.mkdir(exist_ok=True)
        shutil.copyfile(drawing, place)
        path = self.path_from(page, place)
        return f"[![A diagram. Open it to enlarge it.]({path})]({path})"

    def shown_as_code(self, file):
        heading = f"{NOT_SEARCHED}# `{file.relative_to(self.root).as_posix()}`\n\n"
        content = file.read_bytes()
        if len(content) > MAX_SHOWN_BYTES or b"\0" in content:
            return f"{heading}This file is too large to show, or is not text. Open it in the repository.\n"
        language = LANGUAGES.get(file.suffix, file.suffix.removeprefix("."))
        fence = "`" * 8  # Longer than any that the file holds.
        return f"{heading}{fence}{language}\n{content.decode(errors='replace').rstrip()}\n{fence}\n"

    def listing(self, folder):
        is_small = sum(1 for _ in folder.rglob("*")) <= MAX_LINKED_FILES
        lines = [f"{NOT_SEARCHED}# `{folder.relative_to(self.root).as_posix()}/`\n"]
        for child in sorted(folder.iterdir()):
            if child.name.startswith(".") or child.name == "__pycache__":
                continue
            if is_small:
                lines.append(f"- [`{child.name}`]({self.link(folder, child)})")
            else:
                lines.append(f"- `{child.name}`")
        return "\n".join(lines) + "\n"


def with_blank_line_before_lists(prose):
    """GitHub starts a list right after a paragraph's line. Python-Markdown needs a blank line between them."""
    return re.sub(r"(?m)^((?!- |\d+\. )\S.*\n)(?=- |1\. )", r"\1\n", prose)


if __name__ == "__main__":
    Staging(ROOT).stage_all()
