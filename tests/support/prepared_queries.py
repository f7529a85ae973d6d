"""rdflib parses a query each time that it is asked, and pyshacl asks once for each node. Here it parses each once.

Every query is still parsed and evaluated by rdflib itself.
"""

from functools import cache


def parse_each_query_once(patch):
    from rdflib.plugins.sparql import parser, processor

    evaluate = processor.SPARQLProcessor.query

    @cache
    def prepared(text, prefixes, base):
        # This has a parse of its own, since preparing changes the tree.
        return processor.prepareQuery(text, initNs=dict(prefixes), base=base)

    def query(self, asked, initBindings=None, initNs=None, base=None, **options):
        if isinstance(asked, str):
            asked = prepared(asked, tuple((initNs or {}).items()), base)
        return evaluate(self, asked, initBindings, initNs, base, **options)

    patch.setattr(processor.SPARQLProcessor, "query", query)
    patch.setattr(parser, "parseQuery", cache(parser.parseQuery))
