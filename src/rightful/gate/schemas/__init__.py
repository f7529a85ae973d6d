"""What a tool takes, from its JSON Schema or its Python signature. docs/gate/lint.md is the manual.

Arguments that break a tool's schema are denied, and a policy that names an argument which the tool lacks is an error.

    fit.py          Checking a policy against what its tools take
    validation.py   Checking a call's arguments against a JSON Schema, with no network and in bounded time
    defaults.py     Filling in the defaults that a schema states
    objections.py   Telling an agent what to send instead
    signatures.py   A Python function's parameters, and the check on its calls
    callables.py    Methods, partials and callable objects as tools
    converters.py   The values that pydantic will hand a function
    annotations.py  A Python annotation as a JSON Schema
    outlines.py     What a JSON Schema says of members and types, before there is any value

Nothing imports these files until a schema is known, and only `validation.py` imports jsonschema.
"""
