"""Two things that rdflib works out again and again, and here only once. Every result is still rdflib's own."""

from functools import cache


def make_each_term_once(patch):
    """owlrl names terms such as `OWL.sameAs` in its inner loops, and making them anew takes half its time."""
    from rdflib.namespace import DefinedNamespaceMeta

    patch.setattr(DefinedNamespaceMeta, "__getattr__", cache(DefinedNamespaceMeta.__getattr__))


def parse_each_query_once(patch):
    """pyshacl has rdflib parse a constraint again for each focus node."""
    from rdflib.plugins.sparql import processor

    evaluate = processor.SPARQLProcessor.query

    @cache
    def prepared(text, prefixes, base):
        return processor.prepareQuery(text, initNs=dict(prefixes), base=base)

    def query(self, asked, initBindings=None, initNs=None, base=None, **options):
        if isinstance(asked, str):
            asked = prepared(asked, tuple((initNs or {}).items()), base)
        return evaluate(self, asked, initBindings, initNs, base, **options)

    patch.setattr(processor.SPARQLProcessor, "query", query)
