"""The site's navigation and its sources are checked without building it. test_docs.py checks the links."""

import re
from pathlib import Path

import pytest
from stage_site import Staging

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"


def test_the_navigation_has_each_page_once():
    navigation = (ROOT / "mkdocs.yml").read_text("utf-8").partition("\nnav:\n")[2]
    listed = re.findall(r"[\w/-]+\.md", navigation)
    pages = [page.relative_to(DOCS).as_posix() for page in DOCS.rglob("*.md")]
    pages += ["repository/README.md", "repository/CHANGELOG.md"]
    assert sorted(listed) == sorted(pages), "List each page under `nav` in mkdocs.yml."


def staged(root, files):
    """Stage a repository that has these files, and return the text of each file of the site's sources."""
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, "utf-8")
    staging = Staging(root.resolve())
    staging.stage_all()
    found = (file for file in staging.folder.rglob("*") if file.is_file())
    return {file.relative_to(staging.folder).as_posix(): file.read_text("utf-8") for file in found}


def test_what_a_page_links_to_outside_the_manual_gets_a_page(tmp_path):
    files = {
        "docs/gate/rules.md": "[a](../../CHANGELOG.md#next) [b](../../examples) [c](https://example.org/a.md)",
        "CHANGELOG.md": "[back](docs/gate/rules.md)",
        "examples/gate.yaml": "tools: {}\n",
        "unlinked.txt": "",
    }
    site = staged(tmp_path, files)
    assert site.pop("gate/rules.md") == (
        "[a](../repository/CHANGELOG.md#next) [b](../repository/examples/folder.md) [c](https://example.org/a.md)"
    )
    assert site.pop("repository/CHANGELOG.md") == "[back](../gate/rules.md)"
    assert "- [`gate.yaml`](gate.yaml.md)" in site.pop("repository/examples/folder.md")
    assert "`yaml\ntools: {}\n`" in site.pop("repository/examples/gate.yaml.md")
    assert site == {}


def test_code_is_left_alone_but_for_a_bar_in_a_table(tmp_path):
    code = "```python\nrules[0](call)\n```\n`rules[0](call)` and `grep 'a\\|b'`\n\n"
    site = staged(tmp_path, {"docs/a.md": code + "| `a \\| b` |\n\nThese:\n- one\n- two\n"})
    assert site["a.md"] == code + "| `a | b` |\n\nThese:\n\n- one\n- two\n"


def test_a_broken_link_stops_the_build(tmp_path):
    with pytest.raises(SystemExit, match=r"gone\.py, which does not exist"):
        staged(tmp_path, {"docs/a.md": "[source](../gone.py)"})
