"""What a store holds, with queries to start from. docs/graph/describe.md describes it.

Every count comes from the pattern that the offered query uses too, so the two agree.

    service.py   Describing the whole store, or what one term names
    results.py   The values that users receive
    asking.py    Asking the index, and spelling users' names and IRIs in SPARQL
    fields.py    Measuring values, and the queries that are offered for them
    terms.py     Classes and properties
    purposes.py  Purposes, with their events and axes
    tools.py     Tools, with the fields of their arguments and results
    loads.py     The loads in force
"""
