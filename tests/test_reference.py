import re
import runpy
from pathlib import Path

import pyoxigraph as ox

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "docs" / "reference"
PAGES = {file.name: file.read_text("utf-8") for file in FOLDER.glob("*.md")}
API_PAGE = "python.md"  # test_api.py checks that it is fresh.


def anchors(text):
    headings = [title.lower().replace(" ", "-").replace(".", "") for title in re.findall(r"(?m)^## (.+)", text)]
    return re.findall(r'<a id="(.+?)">', text) + headings


def test_no_page_is_stale():
    fresh = runpy.run_path(str(ROOT / "tools" / "reference.py"))["pages"]()
    fresh[API_PAGE] = PAGES[API_PAGE]
    stale = sorted(name for name in fresh | PAGES if fresh.get(name) != PAGES.get(name))
    assert not stale, f"Stale in docs/reference: {', '.join(stale)}. Run `make docs`."


def test_every_link_leads_to_a_file_and_one_anchor():
    known = {name: anchors(text) for name, text in PAGES.items()}
    for name, text in PAGES.items():
        for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text):
            assert (FOLDER / file).exists(), (name, file)
            assert not anchor or known[file or name].count(anchor) == 1, (name, file, anchor)


def test_every_term_and_shape_is_on_the_page_of_its_module():
    known = {name: anchors(text) for name, text in PAGES.items()}
    for file in [*(ROOT / "ontology").glob("*.ttl"), *(ROOT / "shapes").rglob("*.ttl")]:
        for quad in ox.parse(path=file):
            ours = re.fullmatch(r"https://w3id.org/rightful/(?:shapes/)?(\w+)#(.+)", quad.subject.value)
            if ours and quad.predicate.value.endswith(("#definition", "#message")):
                assert {ours[2], f"term-{ours[2]}", f"property-{ours[2]}"} & {*known[f"{ours[1]}.md"]}, ours[0]


def test_every_module_has_a_diagram():
    assert all("```mermaid\nclassDiagram" in PAGES[f"{file.stem}.md"] for file in (ROOT / "ontology").glob("*.ttl"))
