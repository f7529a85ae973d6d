"""The stores that release 0.1.0 wrote into `1/in-use`, unpacked as their users would have left them."""

import json
import lzma
import shutil
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

KEPT = Path(__file__).parent / "1" / "in-use"
SAMPLES = Path(__file__).parent / "samples"
MADE_AT = datetime(2026, 3, 3, 12, tzinfo=UTC)
STORES = ("whole", "erased")
SIGNERS = ("lead", "governor")


def write_keys(store):
    """Write the signers' private keys where 0.1.0 kept them. Each comes from its name, so none is committed."""
    folder = store / "keys"
    folder.mkdir(parents=True)
    for name in SIGNERS:
        seed = sha256(f"frozen store signer {name}".encode()).digest()
        key = Ed25519PrivateKey.from_private_bytes(seed)
        file = folder / f"{name}.pem"
        file.touch(mode=0o600)
        file.write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))


def unpack(name, folder):
    """Put a frozen store, and the files that it was made from, into a folder. Gives the store's own folder."""
    shutil.copytree(KEPT / "files", folder, dirs_exist_ok=True)
    # This is the upgrade step for a rule in SPARQL.
    policy = folder / "gate.yaml"
    policy.write_text(policy.read_text().replace('"{ ?order field:paid true }"', "order.paid"))
    store = folder / "store"
    write_keys(store)
    (store / "journal.sqlite").write_bytes(lzma.decompress((KEPT / f"{name}.sqlite.xz").read_bytes()))
    return store


def sample_file(module, revision):
    """Where a store is kept in which a revision of a module, later than its first, decided."""
    return SAMPLES / f"{module}-{revision}.sqlite.xz"


def exported_triples(name):
    """What 0.1.0 exported from a frozen store, as N-Triples."""
    return lzma.decompress((KEPT / f"{name}.nt.xz").read_bytes()).decode()


def kept_id(name):
    """An identifier that 0.1.0 gave while the stores were made."""
    return json.loads((KEPT / "ids.json").read_text())[name]
