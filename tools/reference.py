"""Writes docs/reference/, all but the Python API: `make docs`.

The pages of terms, shapes and queries are made here, from the ontology, the shapes and the headers of the queries.
"""

import re
from collections import Counter
from functools import cache
from itertools import combinations
from pathlib import Path

import pyoxigraph as ox
from command_reference import command_page
from error_reference import error_page
from key_reference import policy_page, purpose_page
from markdown_text import prose, table

from rightful.core import resources
from rightful.core.vocabulary import OWL, RDFS, SH, SKOS, XSD
from rightful.graph.shacl.shapes import SUBCLASS_OF, TYPE, is_iri, read_bundled
from rightful.graph.sparql.library import library

FOLDER = Path(__file__).parents[1] / "docs" / "reference"
MODULES = ("core", "algebra", "contracts", "continuity", "harness", "gate")
BASE = "https://w3id.org/rightful/"
DEFINITION = SKOS + "definition"
SCHEMA = "https://schema.org/"
ALIGNMENTS = {SUBCLASS_OF: "Subclass of", SKOS + "closeMatch": "Close to", SKOS + "relatedMatch": "Related to"}
ALIGNED_PREFIXES = ("sosa:", "time:", "odrl:")
LONGEST_EXAMPLE = 60  # Of a property. A longer one is cut, so that a table fits a page.
DCTERMS = "http://purl.org/dc/terms/"
NOTICE = "<!-- Written by `make docs`, from tools/reference.py, ontology/, shapes/ and queries/. -->"
TARGETS = {"targetClass": "", "targetNode": "", "targetSubjectsOf": "subjects of ", "targetObjectsOf": "objects of "}
MOST_CLASSES, MOST_ARROWS = 10, 13  # In one diagram.
LOOK_UPS = [
    ["A command and its options", "[Commands](commands.md)"],
    ["A key of a gate's policy", "[Policy keys](policy.md)"],
    ["A key of a purpose", "[Purpose keys](purpose.md)"],
    ["An error's code, and its fix", "[Errors](errors.md)"],
    ["A class or a method", "[The Python API](python.md)"],
    ["A ready-made SPARQL query", "[Queries](queries.md)"],
    ["An RDF term or a SHACL shape", "Its [module](#modules), or the [shapes for plain PROV-O](prov.md)"],
]

TERMS, PREFIXES = read_bundled(resources.ONTOLOGY)
SHAPES, SHAPE_PREFIXES = read_bundled(resources.SHAPES)
DEFINED = {term for term, _ in TERMS.pairs(DEFINITION) if term.value.startswith(BASE)}


def local(term):
    return term.value.rpartition("#")[2]


def module_of(term):
    return term.value.partition("#")[0].rpartition("/")[2]


def curie(term):
    for name, iri in (SHAPE_PREFIXES | PREFIXES).items():
        if term.value.startswith(iri):
            return f"{name}:{term.value.removeprefix(iri)}"
    return term.value


def anchor(term):
    """GitHub folds an anchor's case, and `alg:Entity` is not `alg:entity`."""
    return f"{'term' if local(term)[0].isupper() else 'property'}-{local(term)}"


def link(term):
    return f"[{curie(term)}]({module_of(term)}.md#{anchor(term)})" if term in DEFINED else f"`{curie(term)}`"


def links(terms):
    return ", ".join(link(term) for term in terms if is_iri(term))


def said(subject, name):
    return " ".join(prose(text.value) for text in TERMS.values(subject, name))


def section(title, columns, rows):
    """A table under its heading, or nothing if it has no rows."""
    return [f"## {title}", table(columns, rows)] if rows else []


def page(title, *blocks):
    return "\n\n".join([f"# {title}", NOTICE, *blocks]) + "\n"


def declared(module, *kinds):
    found = {term for term, kind in TERMS.pairs(TYPE) if kind.value.removeprefix(OWL) in kinds and term in DEFINED}
    return sorted((term for term in found if module_of(term) == module), key=local)


def classes(module):
    return declared(module, "Class")


def properties(module):
    return declared(module, "ObjectProperty", "DatatypeProperty", "AnnotationProperty")


def individuals(module):
    others = DEFINED.difference(classes(module), properties(module))
    return sorted((term for term in others if module_of(term) == module), key=local)


@cache
def parents_by_part(shapes):
    parents = {}
    for parent, part in shapes.pairs(SH + "property", SH + "sparql"):
        parents.setdefault(part, []).append(parent)
    return parents


def owners(shapes, shape):
    """The shape, and those that it is a part of."""
    parents = parents_by_part(shapes).get(shape, [])
    return [shape, *(owner for parent in parents for owner in owners(shapes, parent))]


def shape_rows(shapes, module):
    """A row for each shape that can fire, which is each that has a message."""
    rows = []
    for node, message in shapes.pairs(SH + "message"):
        chain = owners(shapes, node)
        shape = next(filter(is_iri, chain))
        if module_of(shape) != module:
            continue
        targets = {
            words: dict.fromkeys(value for owner in chain for value in shapes.values(owner, SH + name))
            for name, words in TARGETS.items()
            if any(shapes.values(owner, SH + name) for owner in chain)
        }
        target = "; ".join(words + links(values) for words, values in targets.items())
        severity = next(map(local, shapes.values(shape, SH + "severity")), "Violation")
        rows.append([f'<a id="{local(shape)}"></a>`{local(shape)}`', target, severity, prose(message.value)])
    return sorted(rows, key=lambda row: [int(p) if p.isdigit() else p for p in re.split(r"(\d+)", row[0])])


def arrows(module):
    """Between a module's classes: subclasses, with no label, and the properties that ranges or shapes join them by."""
    found = {(child, parent, "") for child, parent in TERMS.pairs(SUBCLASS_OF)}
    for name, source in TERMS.pairs(RDFS + "domain"):
        found |= {(source, end, local(name)) for end in TERMS.values(name, RDFS + "range")}
    for shape, path in SHAPES.pairs(SH + "path"):
        if is_iri(path):
            choices = [shape, *(one for cell in SHAPES.values(shape, SH + "or") for one in SHAPES.members(cell))]
            ends = [end for choice in choices for end in SHAPES.values(choice, SH + "class")]
            sources = [kind for owner in owners(SHAPES, shape) for kind in SHAPES.values(owner, SH + "targetClass")]
            found |= {(s, end, local(path)) for s in sources for end in ends or TERMS.values(path, RDFS + "range")}
    own, labels = set(classes(module)), {}
    for source, end, label in found:
        if source in own and end in own and source != end:
            labels.setdefault((local(source), local(end), bool(label)), []).append(label)
    return sorted((source, end, ", ".join(sorted(names))) for (source, end, _), names in labels.items())


def within(group, edges):
    return [edge for edge in edges if edge[0] in group and edge[1] in group]


def groups(names, edges):
    """Join the two most closely linked groups, for as long as the result fits in a diagram."""
    found = [frozenset([name]) for name in names]
    while True:
        choices = []
        for one, other in combinations(found, 2):
            inside = within(one | other, edges)
            between = sum(1 if label else 2 for source, end, label in inside if (source in one) != (end in one))
            if between and len(one | other) <= MOST_CLASSES and len(inside) <= MOST_ARROWS:
                choices.append((between / (len(one) * len(other)), one, other))
        if not choices:
            return sorted(found, key=lambda group: (-len(group), min(group)))
        _, one, other = max(choices, key=lambda choice: choice[0])
        found = [group for group in found if group not in (one, other)] + [one | other]


def depth(name, edges):
    """The most arrows in a row from a class."""
    onward = [edge for edge in edges if name not in edge[:2]]
    return max((1 + depth(end, onward) for source, end, _ in edges if source == name), default=0)


def diagrams(module):
    kinds, edges = {local(term): term for term in classes(module)}, arrows(module)
    parts = [group for group in groups(kinds, edges) if len(group) > 2] if len(kinds) > MOST_CLASSES else [set(kinds)]
    for group in parts:
        inside = within(group, edges)
        # A page is narrow, so a long chain goes down it.
        lines = ["classDiagram", "direction " + ("TB" if any(depth(name, inside) > 3 for name in group) else "LR")]
        for name in sorted(group):
            parents = filter(is_iri, TERMS.values(kinds[name], SUBCLASS_OF))
            outside = ", ".join(curie(p) for p in parents if module_of(p) != module or local(p) not in group)
            lines.append(f"class {name}" + f" {{\n  <<{outside}>>\n}}" * bool(outside))
        lines += [f"{a} --> {b} : {label}" if label else f"{a} --|> {b}" for a, b, label in inside]
        if len(parts) > 1:
            degree = Counter(name for edge in inside for name in edge[:2])
            yield f"### Around {degree.most_common(1)[0][0]}"
        yield "\n".join(["```mermaid", *lines, "```"])


def name_cell(term):
    return f'<a id="{anchor(term)}"></a>`{curie(term)}`'


def example_cell(term):
    """A sentence is shown as it is, and a value as code."""
    cells = []
    for example in TERMS.values(term, SKOS + "example"):
        text = example.value
        if not example.language:
            if len(text) > LONGEST_EXAMPLE:
                text = text[:LONGEST_EXAMPLE] + "…"
            if example.datatype.value == XSD + "double":
                text = text.removesuffix("e0")
            text = f"`{text}`"
        cells.append(prose(text))
    return "<br>".join(cells)


def end_cell(term, end):
    """A property's domain or range, then the classes that it is used with, from which nothing is inferred."""
    inferred = links(TERMS.values(term, RDFS + end))
    used_with = links(TERMS.values(term, f"{SCHEMA}{end}Includes"))
    if used_with:
        return f"{inferred} ({used_with})".strip()
    return inferred


def property_definition(term):
    """The definition, with the properties that are above this one or are its inverse."""
    inverses = [inverse for inverse, stored in TERMS.pairs(OWL + "inverseOf") if stored == term]
    related = {
        "Subproperty of": TERMS.values(term, RDFS + "subPropertyOf"),
        "Inverse of": [*TERMS.values(term, OWL + "inverseOf"), *inverses],
    }
    sentences = [f"{words} {links(others)}." for words, others in related.items() if others]
    return " ".join([said(term, DEFINITION), *sentences])


def class_row(term):
    return [name_cell(term), links(TERMS.values(term, SUBCLASS_OF)), said(term, DEFINITION), example_cell(term)]


def property_row(term):
    ends = [end_cell(term, "domain"), end_cell(term, "range")]
    return [name_cell(term), *ends, property_definition(term), example_cell(term)]


def individual_row(term):
    return [name_cell(term), links(TERMS.values(term, TYPE)), said(term, DEFINITION)]


def alignment_rows(module):
    rows = []
    for term in [*classes(module), *properties(module)]:
        for predicate, words in ALIGNMENTS.items():
            outside = [other for other in TERMS.values(term, predicate) if curie(other).startswith(ALIGNED_PREFIXES)]
            rows += [[link(term), words, f"`{curie(other)}`"] for other in outside]
    return rows


def shape_table(shapes, module):
    return section("Shapes", ["Shape", "Target", "Severity", "Problem and fix"], shape_rows(shapes, module))


def module_page(module):
    ontology = ox.NamedNode(BASE + module)
    return page(
        said(ontology, DCTERMS + "title"),
        said(ontology, DCTERMS + "description"),
        f"Terms are in `{BASE}{module}#` ([source](../../ontology/{module}.ttl)), and shapes in "
        f"`{BASE}shapes/{module}#`. See [classes](#classes), [properties](#properties), [shapes](#shapes), and "
        "how to read the [diagrams](README.md#diagrams) and the [tables](README.md#tables).",
        "## Diagrams",
        *diagrams(module),
        *section("Classes", ["Class", "Is a", "Definition", "Example"], [*map(class_row, classes(module))]),
        *section(
            "Properties",
            ["Property", "Domain", "Range", "Definition", "Example"],
            [*map(property_row, properties(module))],
        ),
        *section("Individuals", ["Individual", "Is a", "Definition"], [*map(individual_row, individuals(module))]),
        *section("Alignments", ["Term", "Is", "Outside term"], alignment_rows(module)),
        *shape_table(SHAPES, module),
    )


def parameter(given):
    kind = " or ".join(given.choices) or given.names or given.kind or "any kind"
    default = "required" if given.default is None else f"default {given.default or 'empty'}"
    return prose(f"`{given.name}` ({kind}; {default}): {given.description}")


def query_page():
    rows = [
        [
            f'<a id="{query.name}"></a>[{query.name}](../../queries/library/{query.name}.rq)',
            prose(query.question),
            "<br>".join(map(parameter, query.parameters)),
        ]
        for query in library()
    ]
    introduction = "Run one with `rightful query NAME --param KEY=VALUE`: see [Query](../graph/query.md)."
    return page("Queries", introduction, *section("The library", ["Query", "Question", "Parameters"], rows))


def index():
    rows = [
        [
            f"[{module}]({module}.md)",
            said(ox.NamedNode(BASE + module), DCTERMS + "description"),
            *(str(len(found)) for found in (classes(module), properties(module), shape_rows(SHAPES, module))),
        ]
        for module in MODULES
    ]
    return page(
        "Reference",
        "These pages are for looking things up. They are generated from the source, so they match this release.",
        table(["To look up", "See"], LOOK_UPS),
        "A shape's name is its anchor: a finding of `shapes/gate#Intent-tool` is at "
        "[gate.md#Intent-tool](gate.md#Intent-tool), with its fix.",
        *section("Modules", ["Module", "Is about", "Classes", "Properties", "Shapes"], rows),
        "## Tables",
        "A reasoner infers a property's domain and range. What follows them in parentheses is where Rightful uses the "
        "property, and nothing is inferred from that. [The ontology](../graph/ontology.md) explains this, the inverses "
        "and the alignments.",
        "## Diagrams",
        "A hollow arrow points to a superclass, and one that is not drawn is named in «guillemets». A labelled arrow "
        "is a property, by its domain and range or by a shape. A large module is split into groups of at most "
        f"{MOST_CLASSES} closely linked classes. Arrows between groups, and classes that join no group, are not drawn.",
    )


def pages():
    prov = page(
        "PROV shapes",
        f"What `rightful validate --prov` checks, in `{BASE}shapes/prov#` "
        "([source](../../shapes/prov/constraints.ttl)). [Validating PROV](../graph/prov.md) says what is left out.",
        *shape_table(read_bundled(resources.SHAPES / "prov")[0], "prov"),
    )
    modules = {f"{module}.md": module_page(module) for module in MODULES}
    return {
        "README.md": index(),
        "commands.md": command_page(),
        "policy.md": policy_page(),
        "purpose.md": purpose_page(),
        "errors.md": error_page(),
        "queries.md": query_page(),
        "prov.md": prov,
        **modules,
    }


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, text in pages().items():
        (FOLDER / name).write_text(text, "utf-8")
