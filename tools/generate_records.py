"""Writes each module's `records.py` from the ontology and the shapes: `python tools/generate_records.py`.

A class of the ontology becomes a Python class with the same parents. Its attributes are the properties that have a
property shape on it or on an ancestor, and their types follow from those shapes' constraints. `make generate` runs
this, and a test fails if the files are out of date.
"""

import keyword
import re
import subprocess
import sys
import textwrap
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import pyoxigraph as ox

from rightful.core import resources
from rightful.core.modules import MODULE_BY_PREFIX, MODULES
from rightful.core.records import Record
from rightful.core.vocabulary import PREFIXES, XSD

SOURCE = Path(__file__).parents[1] / "src"
DICTIONARY = SOURCE / "rightful" / "journal" / "dictionary.txt"
SH = "http://www.w3.org/ns/shacl#"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
SUBCLASS_OF = "http://www.w3.org/2000/01/rdf-schema#subClassOf"
DEFINITION = "http://www.w3.org/2004/02/skos/core#definition"
OWL_CLASS = ox.NamedNode("http://www.w3.org/2002/07/owl#Class")


class OpenNamespace(NamedTuple):
    """A namespace whose terms a purpose declares, so that no shape can. A record holds them in one mapping."""

    prefix: str
    attribute: str
    value_type: str
    classes: list[str]


OPEN_NAMESPACES = [
    OpenNamespace("arg:", "arguments", value_type="Scalar", classes=["alg:Action", "alg:ActionControl", "alg:Claim"]),
    OpenNamespace("axis:", "axes", value_type="float", classes=["alg:Meaning", "alg:Signal", "alg:AggregatedMeaning"]),
    OpenNamespace("field:", "fields", value_type="Scalar", classes=["alg:RawData", "alg:Evidence", "alg:Feature"]),
    OpenNamespace("attr:", "attributes", value_type="Scalar", classes=["alg:Profile"]),
    OpenNamespace("rel:", "relationships", value_type="Iri[Entity]", classes=["alg:Profile"]),
]
UNSHAPED_TYPES = {
    # An exact total can be longer than an engine's xsd:decimal, so its shape checks only its digits.
    **dict.fromkeys(["alg:sum", "alg:sumOfSquares", "alg:least", "alg:greatest"], "Decimal"),
    # A purpose that is written in Turtle may give any kind of number, which is stored as a double.
    **dict.fromkeys(["alg:minimum", "alg:maximum", "alg:calibration", "alg:percentile", "alg:conflictBeyond"], "float"),
    **dict.fromkeys(["alg:minConfidence", "alg:fullConfidence", "alg:restrictedConfidence"], "float"),
    "alg:maxBlastRadius": "float",
}
"""The Python types of the terms whose shapes cannot give a datatype."""
DERIVED_CLASSES = {"core:Transaction", "core:Logic"}
"""No entry stores these, so they have no Python class and no stored record refers to one."""
SHARED_PARENTS = {"core:EvidenceItem"}
"""These span modules, and a Python class inherits only within its own. A reference to one is to any record."""
ALWAYS_REPEATED = {"prov:wasDerivedFrom", "prov:hadMember"}
"""A record's grounds are a tuple even where it has just one, so that all classes agree."""
PROV_TYPES = ["prov:Activity", "prov:Agent", "prov:Collection"]
"""A record is written with the first of these that its class falls under, or else as a prov:Entity."""
DATATYPES = {
    XSD + "string": "str",
    XSD + "boolean": "bool",
    XSD + "integer": "int",
    XSD + "double": "float",
    XSD + "decimal": "Decimal",
    XSD + "dateTime": "datetime",
}
WRITERS = {
    "str": "literals.text",
    "bool": "literals.boolean",
    "float": "literals.double",
    "Decimal": "literals.decimal",
    "datetime": "literals.instant",
}
HEADER = '''"""The {name} records, generated from the ontology and the shapes. Edit those, then `make generate`."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from rightful.core import literals
from rightful.core.iris import Iri
from rightful.core.records import Record, Scalar
'''


def prefixed(node):
    """Return the prefixed name of a term, or None if it is no IRI of a known namespace."""
    if isinstance(node, ox.NamedNode):
        for prefix, namespace in PREFIXES.items():
            if node.value.startswith(namespace):
                return f"{prefix}:{node.value.removeprefix(namespace)}"
    return None


def prefix_of(term):
    return term.partition(":")[0]


def local_name(term):
    return term.partition(":")[2]


class Graph:
    """The Turtle files of some folders, with their statements in the order in which they were written."""

    def __init__(self, *folders):
        self.statements = {}
        for folder in folders:
            for file in sorted(folder.glob("*.ttl")):
                self._read(file)

    def _read(self, file):
        for quad in ox.parse(path=file, rename_blank_nodes=True):
            about_subject = self.statements.setdefault(quad.subject, {})
            about_subject.setdefault(quad.predicate.value, []).append(quad.object)

    def values(self, subject, predicate):
        return self.statements.get(subject, {}).get(predicate, [])

    def value(self, subject, predicate):
        return next(iter(self.values(subject, predicate)), None)

    def members(self, cell):
        """Return the items of an RDF list."""
        items = []
        while first := self.values(cell, RDF + "first"):
            items += first
            cell = self.value(cell, RDF + "rest")
        return items


@dataclass
class Field:
    """What all the shapes on one class say of one property."""

    term: str
    required: bool = False
    single: bool = False
    types: list = field(default_factory=list)
    """The alternatives: names of Python types, or the prefixed names of classes of record."""
    choices: list = field(default_factory=list)
    """The only texts that are allowed, if there is such a list."""


class Model:
    """The classes of record, and their fields."""

    def __init__(self):
        self.graph = Graph(resources.ONTOLOGY, resources.SHAPES)
        self.nodes = {}
        self.parents = {}
        self.shapes = {}
        for node in self.graph.statements:
            self._add_class(node)
            self._add_shape(node)
        parents_first = TopologicalSorter(self.parents).static_order()
        self.classes = [name for name in parents_first if self.is_record(name)]

    def _add_class(self, node):
        name = prefixed(node)
        if name is None or OWL_CLASS not in self.graph.values(node, RDF + "type"):
            return
        self.nodes[name] = node
        parents = map(prefixed, self.graph.values(node, SUBCLASS_OF))
        self.parents[name] = [parent for parent in parents if parent is not None]

    def _add_shape(self, node):
        """File a shape, and its property shapes, under each class that it targets."""
        for target in self.graph.values(node, SH + "targetClass"):
            shapes = self.shapes.setdefault(prefixed(target), [])
            shapes.append(node)
            shapes.extend(self.graph.values(node, SH + "property"))

    def lineage(self, name):
        """Return a class's ancestors, furthest first, and then the class."""
        inherited = [ancestor for parent in self.parents.get(name, []) for ancestor in self.lineage(parent)]
        return list(dict.fromkeys([*inherited, name]))

    def is_record(self, name):
        if name in DERIVED_CLASSES | SHARED_PARENTS:
            return False
        return prefix_of(name) in MODULE_BY_PREFIX and any(prefix_of(above) == "prov" for above in self.lineage(name))

    def fields(self, name):
        """Return the fields of a class by their terms. A class's own shapes narrow those that it inherits."""
        fields = {}
        repeated = set(ALWAYS_REPEATED)
        with_own_shape = set()
        for ancestor in self.lineage(name):
            for shape in self.shapes.get(ancestor, []):
                if self.graph.values(shape, SH + "severity"):
                    continue
                terms = self._terms(shape)
                alone = len(terms) == 1
                if alone:
                    with_own_shape.update(terms)
                for term in terms:
                    self._narrow(fields.setdefault(term, Field(term)), shape, alone=alone)
            # A subclass cannot make one value of what its parent gives as a tuple.
            repeated |= {term for term, found in fields.items() if not found.single}
        for term in repeated & fields.keys():
            fields[term].single = False
        # To be counted among alternatives says too little of a term to give it an attribute.
        return {term: found for term, found in fields.items() if found.types or term in with_own_shape}

    def _terms(self, shape):
        """Return the terms that a shape constrains: its path, or each alternative if all are plain terms."""
        path = self.graph.value(shape, SH + "path")
        alternatives = self.graph.members(self.graph.value(path, SH + "alternativePath"))
        terms = [prefixed(step) for step in alternatives or [path]]
        return terms if all(terms) else []

    def _narrow(self, found, shape, *, alone):
        """Add what a shape says to a field. Of several alternatives, none is required."""
        least = self.graph.value(shape, SH + "minCount")
        most = self.graph.value(shape, SH + "maxCount")
        found.required |= alone and least is not None and int(least.value) > 0
        found.single |= most is not None and int(most.value) <= 1
        found.types = self._types(shape) or found.types
        if not found.types and found.term in UNSHAPED_TYPES:
            found.types = [UNSHAPED_TYPES[found.term]]
        allowed = self.graph.members(self.graph.value(shape, SH + "in"))
        if allowed and all(isinstance(item, ox.Literal) and item.datatype.value == XSD + "string" for item in allowed):
            found.choices = [item.value for item in allowed]

    def _types(self, shape):
        """Return the types that a shape allows, or none if it does not say."""
        if datatype := self.graph.value(shape, SH + "datatype"):
            return [DATATYPES[datatype.value]]
        if referent := self.graph.value(shape, SH + "class"):
            return [prefixed(referent)]
        if self.graph.value(shape, SH + "nodeKind") == ox.NamedNode(SH + "IRI"):
            return ["prov:Entity"]
        if allowed := self.graph.members(self.graph.value(shape, SH + "in")):
            kinds = [DATATYPES[item.datatype.value] if isinstance(item, ox.Literal) else "Scalar" for item in allowed]
            return list(dict.fromkeys(kinds))
        options = [self._types(option) for option in self.graph.members(self.graph.value(shape, SH + "or"))]
        if not all(options):
            return []
        return list(dict.fromkeys(kind for option in options for kind in option if kind not in DERIVED_CLASSES))


def attribute_name(term, terms):
    """Name a property as an attribute: `prov:generatedAtTime` is `generated_at_time`.

    A name that Python, `Record` or another of the class's terms has already gets its term's prefix in front.
    """
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", local_name(term)).lower()
    shared = any(other != term and local_name(other) == local_name(term) for other in terms)
    reserved = keyword.iskeyword(name) or name in {"iri", "type", *dir(Record)}
    if reserved or (shared and prefix_of(term) != "core"):
        return f"{prefix_of(term)}_{name}"
    return name


class ModuleWriter:
    """Writes the classes of one module."""

    def __init__(self, model, module):
        self.model = model
        self.module = module
        self.aliases = {}
        """The name of each list of allowed texts, by its term and its texts."""
        self.imports = set()

    def source(self):
        classes = [self._class(name) for name in self.model.classes if prefix_of(name) == self.module.prefix]
        header = HEADER.format(name=self.module.name)
        if self.imports:
            lines = [f"    import {MODULE_BY_PREFIX[prefix].records} as {prefix}" for prefix in sorted(self.imports)]
            header += "\nif TYPE_CHECKING:\n" + "\n".join(lines) + "\n"
        aliases = [f"{name}: TypeAlias = Literal{list(texts)!r}\n" for (_, texts), name in self.aliases.items()]
        return "\n\n".join([f"{header}\n{''.join(aliases)}", *classes])

    def _referent(self, name):
        """Name a class in an annotation. A module may refer only to its own and to those of a lower layer."""
        prefix = prefix_of(name)
        if name not in self.model.classes:
            return "Record"
        if prefix == self.module.prefix:
            return local_name(name)
        if prefix == "core" or self.module.prefix == "gate":
            self.imports.add(prefix)
            return f"{prefix}.{local_name(name)}"
        return "Record"

    def _item_type(self, owner, attribute, found):
        """Return the annotation of one value of a field. A list of allowed texts gets an alias."""
        if found.choices:
            alias = local_name(owner) + attribute.title().replace("_", "")
            while alias in self.aliases.values() or f"{self.module.prefix}:{alias}" in self.model.classes:
                alias += "Value"
            return self.aliases.setdefault((found.term, tuple(found.choices)), alias)
        if is_reference(found):
            referents = dict.fromkeys(map(self._referent, found.types))
            return "Iri" if "Record" in referents else f"Iri[{' | '.join(referents)}]"
        if not found.types or any(":" in kind for kind in found.types):
            return "Scalar"
        return " | ".join(found.types)

    def _declaration(self, owner, attribute, found):
        kind = self._item_type(owner, attribute, found)
        if not found.single and found.required:
            return f"{attribute}: tuple[{kind}, ...]"
        if not found.single:
            return f"{attribute}: tuple[{kind}, ...] = ()"
        if found.required:
            return f"{attribute}: {kind}"
        return f"{attribute}: {kind} | None = None"

    def _class(self, name):
        """Return the source of one class."""
        lineage = self.model.lineage(name)
        fields = self.model.fields(name)
        attributes = {term: attribute_name(term, fields) for term in fields}
        namespaces = [namespace for namespace in OPEN_NAMESPACES if set(namespace.classes) & set(lineage)]
        definition = self.model.graph.value(self.model.nodes[name], DEFINITION).value
        prov_type = next((above for above in PROV_TYPES if above in lineage), "prov:Entity")

        lines = [*docstring(definition), "", f"type = {name!r}", f"prov_type = {prov_type!r}", ""]
        for term, found in fields.items():
            lines.append(self._declaration(name, attributes[term], found))
        for namespace in namespaces:
            lines.append(f"{namespace.attribute}: Mapping[str, {namespace.value_type}] = MappingProxyType({{}})")
        lines += ["", *tables(fields, attributes, namespaces)]
        # Only a class without subclasses is ever minted.
        has_subclasses = any(name in parents for parents in self.model.parents.values())
        if not has_subclasses:
            lines += ["", *writer(name, prov_type, fields, attributes, namespaces)]

        bases = [local_name(parent) for parent in self.model.parents[name] if prefix_of(parent) == self.module.prefix]
        body = textwrap.indent("\n".join(lines), "    ")
        return f"class {local_name(name)}({', '.join(bases) or 'Record'}):\n{body}\n"


def tables(fields, attributes, namespaces):
    """Return the lines of the class variables by which `Record` maps terms to attributes."""
    repeated = [attributes[term] for term, found in fields.items() if not found.single]
    lines = [f"_ATTRIBUTES = {attributes!r}", f"_REPEATED = frozenset({repeated or ''})"]
    if namespaces:
        by_prefix = {namespace.prefix: namespace.attribute for namespace in namespaces}
        lines.append(f"_OPEN = {by_prefix!r}")
    return lines


def docstring(definition):
    lines = textwrap.wrap(f'"""{definition}"""', 116)
    if len(lines) > 1:
        lines = [*textwrap.wrap(f'"""{definition}', 116), '"""']
    return lines


def is_reference(found):
    return bool(found.types) and all(":" in kind for kind in found.types)


def written_value(attribute, found):
    """Return the part of an f-string that writes an attribute."""
    value = f"self.{attribute}"
    if is_reference(found):
        return f"<{{{value}.removeprefix(base)}}>" if found.single else f"{{literals.references({value}, base)}}"
    if found.single and found.types == ["int"]:
        return f"{{{value}:d}}"
    if found.single and len(found.types) == 1 and found.types[0] in WRITERS:
        return f"{{{WRITERS[found.types[0]]}({value})}}"
    return f"{{literals.any_value({value}, base)}}"


def in_written_order(record_type, terms):
    """Order a class's terms as the journal's compression dictionary has them, which makes entries a tenth smaller."""
    examples = [line for line in DICTIONARY.read_text("utf-8").splitlines() if f"> a {record_type}," in line]
    orders = [re.findall(r";(\w+:\w+) ", line) for line in examples]
    known = [term for term in dict.fromkeys(max(orders, key=len, default=[])) if term in terms]
    return known + [term for term in terms if term not in known]


def writer(record_type, prov_type, fields, attributes, namespaces):
    """Return the lines of a class's `_write`. Neighbours that are always there share one f-string, for speed."""
    # Each piece of the template, after the condition on which it is written. It has none if it is always there.
    pieces = [(None, f'f"<{{self.iri.removeprefix(base)}}> a {record_type},{prov_type}"')]
    for term in in_written_order(record_type, fields):
        attribute = attributes[term]
        pieces.append((condition_for(attribute, fields[term]), f'f";{term} {written_value(attribute, fields[term])}"'))
    for namespace in namespaces:
        mapping = f"self.{namespace.attribute}"
        pieces.append((mapping, f"literals.write_properties({mapping}, base, {namespace.prefix!r})"))

    body = []
    for condition, neighbours in groupby(pieces, key=lambda piece: piece[0]):
        texts = [text for _, text in neighbours]
        if condition:
            body += [f"if {condition}:", f"    line += {texts[0]}"]
        else:
            body += ["line += (" if body else "line = (", *(f"    {text}" for text in texts), ")"]
    return ["def _write(self, base: str) -> str:", *(f"    {line}" for line in [*body, "return line"])]


def condition_for(attribute, found):
    """Return the test of whether an attribute has anything to write, or None if it always has."""
    if not found.single:
        return f"self.{attribute}"
    if not found.required:
        return f"self.{attribute} is not None"
    return None


def tidied(source, file):
    """Drop the imports that a module does not need, and format it."""
    for command in (["check", "--fix", "--select", "F401,I"], ["format"]):
        arguments = [sys.executable, "-m", "ruff", *command, "--quiet", "--stdin-filename", str(file), "-"]
        source = subprocess.run(arguments, input=source, capture_output=True, encoding="utf-8", check=True).stdout
    return source


def generated():
    """Return the text of each module's records, by its file."""
    model = Model()
    files = {module: SOURCE.joinpath(*module.records.split(".")).with_suffix(".py") for module in MODULES}
    return {file: tidied(ModuleWriter(model, module).source(), file) for module, file in files.items()}


if __name__ == "__main__":
    for file, text in generated().items():
        file.write_text(text, "utf-8")
