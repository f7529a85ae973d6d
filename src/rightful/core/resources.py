"""Where the bundled ontology, shapes, queries and examples are, and what Rightful's own files are called."""

from pathlib import Path


def _find_root() -> Path:
    """Return the folder that holds them: inside the package in a wheel, and the top level in a checkout."""
    package = Path(__file__).parents[1]
    bundled = package / "_bundled"
    if bundled.is_dir():
        return bundled
    return package.parents[1]


_ROOT = _find_root()

ONTOLOGY = _ROOT / "ontology"
SHAPES = _ROOT / "shapes"
QUERIES = _ROOT / "queries"
EXAMPLES = _ROOT / "data" / "examples"

JOURNAL_FILE = "journal.sqlite"
RESIDENT_FOLDER = "hook-resident"
FORMS_FILE = "forms.cache"
DEFAULT_STORE = ".rightful"
SANDBOX_FOLDER = "/run/rightful-sandbox"
"""It exists only inside a sandbox, where it holds the gate's sockets."""
