"""Other tools' opinions of the ontology and the demos: `PYTHONPATH=tests python tests/campaigns/ontology.py [DEMO...]`.

The OWL API says whether the ontology and each of its modules are in OWL 2 RL. HermiT and owlrl then take every triple
of each demo, with no profiles, and HermiT must object once a wrong triple is added. It needs a JDK, and some minutes.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pyoxigraph as ox
from support.hermit import CLASS_PATH, is_consistent_for_hermit

from rightful import Ledger
from rightful.core import resources
from rightful.core.vocabulary import expand

PROFILE_CHECK = """
public class Check {
    public static void main(String[] files) throws Exception {
        for (String file : files) {
            var manager = org.semanticweb.owlapi.apibinding.OWLManager.createOWLOntologyManager();
            var ontology = manager.loadOntologyFromOntologyDocument(new java.io.File(file));
            var report = new org.semanticweb.owlapi.profiles.OWL2RLProfile().checkOntology(ontology);
            for (var violation : report.getViolations())
                System.out.println(file + ": " + violation);
        }
    }
}
"""
WRONG = ox.Triple(ox.NamedNode("urn:wrong"), ox.NamedNode(expand("alg:count")), ox.Literal("many"))


def check_profile(folder):
    files = []
    for module in (None, *(path.stem for path in resources.ONTOLOGY.glob("*.ttl"))):
        files.append(folder / f"{module or 'whole'}.rdf")
        Ledger().export(files[-1], part="ontology", module=module)
    (folder / "Check.java").write_text(PROFILE_CHECK)
    command = ["java", "-cp", CLASS_PATH, folder / "Check.java", *files]
    violations = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert not violations, violations
    print(f"{len(files)} documents are in OWL 2 RL")


def check_demo(name, folder):
    with Ledger(folder / name) as ledger:
        ledger.approvals.enrol("lead")  # Some demos write nothing, and an export needs a store.
        ledger.demo(name)
        triples = [quad.triple for quad in ox.parse(ledger.export(), ox.RdfFormat.TURTLE)]
        assert is_consistent_for_hermit(triples, folder), name
        assert not is_consistent_for_hermit([*triples, WRONG], folder), name
        result = ledger.reason(output=folder / "inferred.nt", max_triples=len(triples))
    assert result.consistent, result.inconsistencies[0]
    print(f"{name}: {len(triples):,} triples are consistent for HermiT, and for owlrl", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        os.environ["XDG_CONFIG_HOME"] = scratch  # The signers' keys go here.
        check_profile(Path(scratch))
        for demo in sys.argv[1:] or sorted(path.name for path in resources.EXAMPLES.iterdir()):
            check_demo(demo, Path(scratch))
