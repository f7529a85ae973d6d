"""What an index holds beside the journal's own triples, and so depends on the release that built it."""

from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

from rightful.core import resources

_PACKAGE = Path(__file__).parents[2]
_DERIVING_FILES = ("*/derived.py", "*/present.py")


@cache
def release_digest() -> str:
    """Digest the version, the ontology and the code that derives statements. An index of another digest is rebuilt."""
    paths = sorted(resources.ONTOLOGY.glob("*.ttl"))
    for pattern in _DERIVING_FILES:
        paths += sorted(_PACKAGE.glob(pattern))
    digest = sha256(version("rightful").encode())
    for path in paths:
        # A checkout on Windows may have other line breaks, and share a server with the rest.
        digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]


@cache
def ontology_lines() -> list[str]:
    """Return the ontology as lines of N-Triples. Its blank nodes always get the same labels."""
    from rightful.graph.export import ontology  # Only a new index, or a load that goes, needs it.

    triples, _ = ontology()
    return [f"{triple} .\n" for triple in triples]
