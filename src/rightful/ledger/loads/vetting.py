"""What may be loaded as shapes, and what as data. Shapes that could pass bad data in silence are refused."""

import logging
from collections.abc import Collection, Iterator

from rightful.core.display import printable, short
from rightful.core.errors import BadInput, suggest_if_close
from rightful.core.modules import MODULES
from rightful.core.vocabulary import BASE, OWL, PREFIXES, RDF, RDFS, SH
from rightful.graph.shacl.named_shapes import TARGETS
from rightful.graph.shacl.paths import Jump, Path, Repeat, parts_of, steps_of
from rightful.graph.shacl.reach import Unbounded
from rightful.graph.shacl.shapes import SUBCLASS_OF, TYPE, is_iri, our_hierarchy, our_shapes
from rightful.graph.shacl.user_shapes import check_shapes
from rightful.ledger.loads.shapes import LoadedShapes, Target
from rightful.ledger.loads.surroundings import OF_RECORDS, our_ontology

MAX_TRIPLES = 100_000
"""Every process that writes reads all the shapes."""
LOG = logging.getLogger("rightful.loads")

_CLOSED_NAMESPACES = tuple(f"<{PREFIXES[module.prefix]}" for module in MODULES)
_BEYOND_REACH = ("target", "expression", "validator", "nodeValidator", "propertyValidator", "returnType", "js", "rule")
_SIGNS_OF_SHAPES = frozenset(f"<{predicate}>" for predicate in (*TARGETS, SH + "property", SH + "sparql"))
_BESIDE_ANY_SHAPE = frozenset(
    f"<{iri}>" for iri in (TYPE, RDF + "first", RDF + "rest", RDFS + "label", RDFS + "comment", OWL + "imports")
)


def vet_data(properties: Collection[str], name: str) -> None:
    """Refuse a graph that holds nothing but shapes, and warn of one that holds some."""
    if _SIGNS_OF_SHAPES.isdisjoint(properties):
        return
    if all(term.startswith(f"<{SH}") or term in _BESIDE_ANY_SHAPE for term in properties):
        message = f"{name} holds shapes, which would bind nothing as data. Load them with --shapes."
        raise BadInput("shapes-as-data", message)
    LOG.warning(
        "%s holds shapes too, which bind nothing as data. Load them with --shapes and another --name.", printable(name)
    )


def require_few(triples: int, name: str) -> None:
    """Refuse too many triples as shapes."""
    if triples > MAX_TRIPLES:
        message = f"{name} has {triples:,} triples, and shapes may have {MAX_TRIPLES:,}. Load data without --shapes."
        raise BadInput("too-large", message)


def vet_shapes(shapes: LoadedShapes) -> None:
    """Raise BadInput unless every load and commit can be judged by some shapes."""
    _require_imports(shapes)
    check_shapes(shapes.graph, shapes.called)
    for name in _BEYOND_REACH:
        if shapes.graph.pairs(SH + name):
            message = f"{shapes.called} uses sh:{name}. Loaded shapes are SHACL Core, with sh:sparql constraints."
            raise BadInput("bad-shapes", message)
    if not shapes.targets:
        message = (
            f"{shapes.called} has no active shape with a target, so it would bind nothing. "
            "If it is data, load it without --shapes. Otherwise add an sh:targetClass."
        )
        raise BadInput("no-shapes", message)
    for target in shapes.targets:
        try:
            _require_judgeable(target, shapes)
        except Unbounded as reason:
            message = f"The shape {short(target.shape.value)} cannot be judged as the store changes, since {reason}."
            raise BadInput("bad-shapes", f"{message} `rightful validate --shapes` takes more kinds of shape.") from None
    _require_known_terms(shapes)
    if shapes.graph.pairs(SUBCLASS_OF):
        LOG.warning(
            "%s has a class hierarchy, which SHACL reads from the data alone. Load it as data too, by another --name.",
            printable(shapes.called),
        )


def _require_imports(shapes: LoadedShapes) -> None:
    given = {subject for subject, kind in shapes.graph.pairs(TYPE) if str(kind) == f"<{OWL}Ontology>"}
    given.update(version for _, version in shapes.graph.pairs(OWL + "versionIRI"))
    # By SHACL's convention, a node that only declares prefixes is imported too.
    given.update(subject for subject, _ in shapes.graph.pairs(SH + "declare"))
    for _, imported in shapes.graph.pairs(OWL + "imports"):
        if imported not in given and not str(imported).startswith(("<http://www.w3.org/", f"<{BASE}")):
            message = (
                f"{shapes.called} imports {imported}, and nothing is fetched. Give that file too, or drop the line."
            )
            raise BadInput("bad-shapes", message)


def _require_judgeable(target: Target, shapes: LoadedShapes) -> None:
    """Raise Unbounded if a commit could change a node's findings unseen, or judging one would cost ever more."""
    reach = shapes.reaches.of(target.shape)
    if target.kind == "targetNode" and target.term.startswith(OF_RECORDS):
        raise Unbounded("its sh:targetNode is Rightful's own. Target a class or a property")
    targets_records = target.term.startswith(OF_RECORDS) or target.term[1:-1] in our_hierarchy()
    names_ours = any(term.startswith(OF_RECORDS) for term in shapes.reaches.queried(target.shape))
    for predicate in sorted(followed_backwards(reach), key=str):
        is_of_records = predicate is None or predicate.startswith(OF_RECORDS)
        if is_of_records or (predicate == f"<{TYPE}>" and (names_ours or targets_records)):
            what = short(predicate[1:-1]) if predicate else "any property"
            raise Unbounded(f"it looks for whatever has {what}, and any later record may. Go forwards from the target")
    for part in parts_of(reach):
        if targets_records and isinstance(part, Jump) and part.node is None:
            raise Unbounded("a pattern of its query is not joined to $this, and would read a whole load at each commit")
        if isinstance(part, Repeat):
            for step in steps_of(part):
                if step.predicate is None or step.predicate.startswith(OF_RECORDS):
                    raise Unbounded("it repeats a step from record to record, and so could read the whole history")


def followed_backwards(reach: Path) -> set[str | None]:
    """Find the properties that a path follows from object to subject. None stands for any."""
    return {step.predicate for step in steps_of(reach) if step.backwards}


def _iris_in(shapes: LoadedShapes) -> Iterator[str]:
    """Yield the IRIs that the shapes give as values, or have in their queries."""
    yield from shapes.queried()
    for _, _, value in shapes.graph:
        if is_iri(value):
            yield str(value)


def _only_inferred() -> dict[str, str]:
    """Find the properties of ours that only a reasoner states, each with what to use in its place."""
    stored = {str(path) for _, path in our_shapes().pairs(SH + "path")}
    inferred = {}
    for triples in our_ontology().values():
        for subject, predicate, term in triples:
            if predicate == f"<{OWL}inverseOf>":
                inferred[subject] = f"{short(term[1:-1])}, from its other end"
            elif predicate == f"<{RDFS}subPropertyOf>" and term.startswith(_CLOSED_NAMESPACES) and term not in stored:
                inferred[term] = f"those below it, such as {short(subject[1:-1])}"
    return inferred


def _require_known_terms(shapes: LoadedShapes) -> None:
    """Refuse a term that nothing would ever have: one that is misspelt, or that only a reasoner gives."""
    inferred = _only_inferred()
    for term in sorted(_iris_in(shapes)):
        if term in inferred:
            message = f"{shapes.called} uses {short(term[1:-1])}, which is only inferred, so no record has it."
            raise BadInput("bad-shapes", f"{message} Use {inferred[term]}.")
        if term.startswith(_CLOSED_NAMESPACES) and not term.endswith("#>") and term not in our_ontology():
            known = [short(known[1:-1]) for known in our_ontology()]
            name = short(term[1:-1])
            message = f"{shapes.called} uses {name}, which is not one of Rightful's terms."
            raise BadInput("bad-shapes", message + suggest_if_close(name, known))
