"""What Oxigraph's parser makes of a stored line, to compare with what Rightful writes and reads."""

import pyoxigraph as ox

from rightful.graph import turtle


def parsed_statements(transaction, line):
    """Give the subject of a line, its two classes, and each of its terms with a value and that value's type."""
    quads = ox.parse(turtle.document([(transaction, line)]), ox.RdfFormat.TURTLE)
    type_quad, prov_type_quad, *others = quads
    classes = [turtle.prefixed(quad.object.value) for quad in (type_quad, prov_type_quad)]
    values = [(turtle.prefixed(quad.predicate.value), turtle.value_of(quad.object)) for quad in others]
    return type_quad.subject.value, classes, _by_term(values)


def held_statements(record):
    """Give the same of a record."""
    values = [(term, value) for term in record.facts for value in record.values_of(term)]
    return record.iri, [record.type, record.prov_type], _by_term(values)


def _by_term(values):
    # The type counts, since 1, 1.0 and True are equal in Python, and so are an IRI and its text.
    return [(term, type(value), value) for term, value in sorted(values, key=lambda pair: pair[0])]
