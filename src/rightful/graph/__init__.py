"""RDF, SPARQL and SHACL. Nothing here knows about the journal, and nothing makes a network request."""
