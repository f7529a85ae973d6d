"""The gate as a proxy in front of an MCP server.

proxy.py      The server that the client sees: it lists tools, and puts each call to the gate
offers.py     What the real server offers under one tool's name
questions.py  Asking the person at the client to confirm a call
results.py    What the gate reads of a result, and what the client may have of it
stdio.py      Serving on standard input and output
upstream.py   The client of the real server
"""
