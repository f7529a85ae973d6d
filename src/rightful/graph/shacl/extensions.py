"""The extensions of SHACL that no engine here runs. Shapes that rely on one are refused, since it would be skipped."""

import logging
import re

from rightful.core.display import printable, short
from rightful.core.errors import BadInput
from rightful.core.vocabulary import SH
from rightful.graph.shacl.findings import text_of
from rightful.graph.shacl.shapes import SUBCLASS_OF, TYPE, Statements, Term, our_hierarchy
from rightful.graph.shacl.structure import class_shapes
from rightful.graph.shacl.well_known import DASH

LOG = logging.getLogger("rightful.validate")
_ENTAILMENT = "http://www.w3.org/ns/entailment/"
_INFERENCES_OF_REGIME = {
    _ENTAILMENT + "RDFS": ("rdfs", "both"),
    _ENTAILMENT + "OWL-RDF-Based": ("owlrl", "both"),
}
_ALWAYS_ENTAILED = (SH + "Rules", _ENTAILMENT + "Simple")
_VALIDATORS = (SH + "validator", SH + "nodeValidator", SH + "propertyValidator")
_NOT_RUN = {
    SH + "values": "Derive the values with an sh:rule.",
    DASH + "reifiableBy": "Give the statements about statements a shape with a target of its own.",
}
_REWRITE = "Rewrite it in SPARQL, or mark its shape `sh:deactivated true`."


def refuse_unsupported(shapes: Statements, called: str, *, inference: str) -> None:
    """Raise BadInput if shapes need JavaScript, computed property values, or an inference that was not asked for."""
    if script := next(iter(_scripts_in_use(shapes)), None):
        raise BadInput("bad-shapes", f"{called} uses {script}, which needs JavaScript. That is never run. {_REWRITE}")
    for term, advice in _NOT_RUN.items():
        if _is_in_use(shapes, term):
            raise BadInput("bad-shapes", f"{called} uses {short(term)}, which no engine here runs. {advice}")
    for _, regime in shapes.pairs(SH + "entailment"):
        _require_entailment(text_of(regime), called, inference=inference)


def warn_of_hierarchy_in(shapes: Statements) -> None:
    """Log that shapes state a subclass of a class which they target. SHACL reads that from the data alone."""
    targeted = {target for _, target in shapes.pairs(SH + "targetClass")}
    targeted |= set(class_shapes(shapes))
    for child, parent in shapes.pairs(SUBCLASS_OF):
        is_built_in = text_of(child).startswith(DASH) or text_of(child) in our_hierarchy()
        if parent in targeted and not is_built_in:
            LOG.warning(
                "The shapes say that %s is a subclass of %s. That counts only in the data, or in --ont-graph.",
                printable(short(text_of(child))),
                printable(short(text_of(parent))),
            )
            return


def _require_entailment(regime: str, called: str, *, inference: str) -> None:
    inferences = _INFERENCES_OF_REGIME.get(regime, ())
    if regime in _ALWAYS_ENTAILED or inference in inferences:
        return
    if inferences:
        raise BadInput("bad-shapes", f"{called} asks for the entailment <{regime}>. Give --inference {inferences[0]}.")
    message = f"{called} asks for the entailment <{regime}>, which is not supported. Remove that sh:entailment."
    raise BadInput("bad-shapes", message)


def _scripts_in_use(shapes: Statements) -> list[str]:
    """Name what would have to run as JavaScript. A library may define scripts that no shape uses."""
    scripted = {node for node, _ in shapes.pairs(SH + "jsFunctionName", SH + "jsLibrary", DASH + "js")}
    found = []
    for predicate in (SH + "js", DASH + "scriptConstraint", SH + "rule", SH + "target"):
        for shape, value in shapes.pairs(predicate):
            is_script = predicate in (SH + "js", DASH + "scriptConstraint") or _is_scripted(shapes, value, scripted)
            if is_script and shapes.is_active(shape) and shapes.is_active(value):
                found.append(short(predicate))
    found += [short(term) for term in _scripted_parameters(shapes, scripted) if _is_in_use(shapes, term)]
    functions = [text_of(node) for node in scripted if _is_function(shapes, node)]
    found += [short(function) for function in functions if _is_called(shapes, function)]
    return found


def _is_scripted(shapes: Statements, node: Term, scripted: set[Term]) -> bool:
    """Say whether a node, or its type, has a script and no query that can stand in for it."""
    for candidate in (node, *shapes.values(node, TYPE)):
        has_query = any(shapes.values(candidate, SH + form) for form in ("select", "ask", "construct"))
        if candidate in scripted and not has_query:
            return True
    return False


def _scripted_parameters(shapes: Statements, scripted: set[Term]) -> list[str]:
    """List the parameters of the custom components whose only validators are scripts."""
    parameters = []
    for component, parameter in shapes.pairs(SH + "parameter"):
        validators = [validator for predicate in _VALIDATORS for validator in shapes.values(component, predicate)]
        is_custom = not text_of(component).startswith(SH)
        if is_custom and validators and all(_is_scripted(shapes, node, scripted) for node in validators):
            parameters += [text_of(path) for path in shapes.values(parameter, SH + "path")]
    return parameters


def _is_in_use(shapes: Statements, predicate: str) -> bool:
    return any(shapes.is_active(shape) for shape, _ in shapes.pairs(predicate))


def _is_function(shapes: Statements, node: Term) -> bool:
    kinds = [text_of(kind) for kind in shapes.values(node, TYPE)]
    return any(kind.endswith("Function") for kind in kinds) and _is_scripted(shapes, node, {node})


def _is_called(shapes: Statements, function: str) -> bool:
    """Say whether an expression or a query may call a function. In a query, its local name is taken as enough."""
    local_name = re.split("[#/:]", function)[-1]
    call = re.compile(rf"[#/:]{re.escape(local_name)}>?\s*\(")
    queries = shapes.pairs(SH + "select", SH + "ask", SH + "construct")
    return bool(shapes.pairs(function)) or any(call.search(text_of(query)) for _, query in queries)
