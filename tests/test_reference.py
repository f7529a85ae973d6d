import re
from collections import Counter
from pathlib import Path

import pyoxigraph as ox
import reference

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "docs" / "reference"
PAGES = {file.name: file.read_text("utf-8") for file in FOLDER.glob("*.md")}
API_PAGE = "python.md"  # test_api.py checks that it is fresh.
VERBS = """accept add admit aggregate ask bind carry check cite commit correct decide declare delegate derive end enrol
    extend find finish fork gate give grant have hold include keep leave let link list lower make merge name narrow
    number pass permit pin point produce project propose put receive reconcile record refer remove rename resolve
    restore revise run say set start state test wait wrap write"""
"""The verbs with which a shape's fix begins."""


def anchors(text):
    headings = [title.lower().replace(" ", "-").replace(".", "") for title in re.findall(r"(?m)^## (.+)", text)]
    return re.findall(r'<a id="(.+?)">', text) + headings


def test_no_page_is_stale():
    fresh = reference.pages()
    fresh[API_PAGE] = PAGES[API_PAGE]
    stale = sorted(name for name in fresh | PAGES if fresh.get(name) != PAGES.get(name))
    assert not stale, f"Stale in docs/reference: {', '.join(stale)}. Run `make docs`."


def test_no_anchor_is_given_twice():
    for name, text in PAGES.items():
        counts = Counter(anchors(text))
        assert [anchor for anchor, count in counts.items() if count > 1] == [], name


def test_every_key_of_a_policy_and_a_purpose_is_described():
    for name in ("policy.md", "purpose.md"):
        assert re.findall(r"(?m)^(.+)\|  \|$", PAGES[name]) == [], "Write a docstring under the key's field."


def test_every_shape_says_what_to_do():
    messages = re.findall(
        r"(?m)^\| <a id=.+?`(.+?)`.* \| (?:Violation|Warning|Info) \| (.+) \|$", "".join(PAGES.values())
    )
    assert len(messages) > 1000
    instruction = re.compile(rf"(^|[.:] |Otherwise )({'|'.join(VERBS.split())}) | must \w+( \w+)*\.$", re.IGNORECASE)
    without_fix = [shape for shape, message in messages if not instruction.search(message)]
    assert without_fix == [], "End the message with an instruction. If it has one, add its verb to VERBS."


def test_every_term_and_shape_is_on_the_page_of_its_module():
    known = {name: anchors(text) for name, text in PAGES.items()}
    for file in [*(ROOT / "ontology").glob("*.ttl"), *(ROOT / "shapes").rglob("*.ttl")]:
        for quad in ox.parse(path=file):
            ours = re.fullmatch(r"https://w3id.org/rightful/(?:shapes/)?(\w+)#(.+)", quad.subject.value)
            if ours and quad.predicate.value.endswith(("#definition", "#message")):
                assert {ours[2], f"term-{ours[2]}", f"property-{ours[2]}"} & {*known[f"{ours[1]}.md"]}, ours[0]


def test_every_module_has_a_diagram():
    assert all("```mermaid\nclassDiagram" in PAGES[f"{file.stem}.md"] for file in (ROOT / "ontology").glob("*.ttl"))
