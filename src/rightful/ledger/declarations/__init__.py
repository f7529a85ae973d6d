"""Declarations are RDF, written as YAML or as Turtle. One table, the fields of their dataclasses, drives both.

YAML or Turtle -> tree of text -> dataclasses -> records, which the shapes check
"""
