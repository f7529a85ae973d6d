"""Signing a bundle's file, and reading one back.

Nothing in a file is parsed until its signature holds, and nothing in it is believed for being signed: anybody can sign.
"""

import json
import re
import struct
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from rightful.core.errors import BadInput
from rightful.graph import turtle
from rightful.ledger import implied
from rightful.ledger.command import canonical
from rightful.ledger.integrity.anchors import Anchor, require_signed
from rightful.ledger.signing import verifies
from rightful.provenance.bundles.chains import Chains
from rightful.provenance.bundles.form import Contradiction, has_form
from rightful.provenance.bundles.grounds import Grounds

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

_DOMAIN = b"rightful bundle 1\n"
"""What is signed starts with this, so that a signature made for anything else is never a bundle's."""
_START = re.compile(rb'\{"signature":"(?P<signature>[0-9a-f]{128})",(?="public_key":"(?P<key>[0-9a-f]{64})",)')
_MALFORMED = (
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    ArithmeticError,
    SyntaxError,
    RecursionError,
    struct.error,
)
"""What reading may raise when a file holds something other than what a bundle does."""


@dataclass(frozen=True)
class Bundle:
    """What a file says, once its signature has been verified.

    Attributes:
        decision: The id of the decision.
        store: The identity of the store that it came from.
        time: When the bundle was signed, in ISO 8601.
        by: The name that its signer gave.
        public_key: The key that signed it, in hexadecimal.
        explanation: The lines that `why` gave.
        signatures: Who signed each approval and command in it. Each of these was verified too.
        retracted: The grounds that had ended by then, each with the reason.
        records: The lines of Turtle of each transaction, as the store holds them.
        anchored: Whether it was compared with an anchor, and agrees with it.
        findings: The ways in which it contradicts the anchor.
        unproved: What remains the signer's word.
    """

    decision: str
    store: str
    time: str
    by: str
    public_key: str
    explanation: list[str]
    signatures: list[str]
    retracted: list[str]
    records: dict[str, list[str]]
    anchored: bool = False
    findings: list[str] = field(default_factory=list)
    unproved: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        """Whether there are no findings."""
        return not self.findings

    @property
    def size(self) -> int:
        """How many records it holds."""
        return sum(len(lines) for lines in self.records.values())

    def turtle(self) -> str:
        """Return its records as one Turtle document, with the clauses that were not required."""
        bodies = []
        for transaction, lines in self.records.items():
            body = "\n".join(lines) + "\n"
            bodies.append((transaction, body + implied.statements(transaction, body)))
        return turtle.document(bodies)


def seal(fields: dict[str, Any], key: "Ed25519PrivateKey") -> bytes:
    """Return the bytes of a file: one JSON object, whose first member is the signature of all that follows it."""
    signed = _signed_part(key.public_key().public_bytes_raw().hex(), fields)
    signature = key.sign(_DOMAIN + signed).hex()
    return f'{{"signature":"{signature}",'.encode() + signed


def _signed_part(public_key: str, fields: dict[str, Any]) -> bytes:
    members = canonical(fields).removeprefix("{")
    return f'"public_key":"{public_key}",{members}\n'.encode()


def read(data: bytes, name: str, signer: str | None = None, anchor: Anchor | None = None) -> Bundle:
    """Verify a file. Raise BadInput if it was changed or contradicts itself. To contradict the anchor is a finding."""
    start = _START.match(data)
    if not start:
        raise BadInput("bad-bundle", f"{name} is not a bundle, or has been reformatted. `rightful bundle` writes one.")
    signed = data[start.end() :]
    public_key = start["key"].decode()
    signature_holds = verifies(public_key, start["signature"].decode(), _DOMAIN + signed)
    require_signed(name, signature_holds, public_key, signer)
    try:
        fields = _parse(data, signed=signed, public_key=public_key)
        grounds = Grounds(fields["records"], fields["decision"])
        signatures = list(grounds.signatures(fields["commands"]))
        retracted = list(grounds.retracted())
        chains = Chains(fields)
    except Contradiction as contradiction:
        raise BadInput("bad-bundle", f"{name} is signed, but {contradiction}.") from None
    except _MALFORMED:
        raise BadInput("bad-bundle", f"{name} is signed, but is not in the form of a bundle.") from None

    findings = []
    unproved = ["The explanation, and that nothing else was retracted by then, are the signer's word."]
    if grounds.erased:
        count = len(grounds.erased)
        unproved.append(f"Grounds that it says were erased are missing, with what they rested on: {count:,}.")
    if anchor is None:
        unproved.append("It is not proved that the store holds these records. That takes --anchor, and a --chain.")
    else:
        findings = list(chains.findings_against(anchor))
        if not findings:
            unproved += _unproved_by(anchor, chains=chains, public_key=public_key)
    if signer is None:
        unproved.append(f"It is only as good as its key, {public_key}. Require yours with --signer.")
    return Bundle(
        decision=fields["decision"],
        store=fields["store"],
        time=fields["time"],
        by=fields["by"],
        public_key=public_key,
        explanation=fields["explanation"],
        signatures=signatures,
        retracted=retracted,
        records=fields["records"],
        anchored=anchor is not None and not findings,
        findings=findings,
        unproved=unproved,
    )


def _parse(data: bytes, *, signed: bytes, public_key: str) -> dict[str, Any]:
    fields: dict[str, Any] = json.loads(data)
    del fields["signature"]
    del fields["public_key"]
    if not has_form(fields):
        raise ValueError("a key is missing, unknown or of another type")
    # Writing it again refuses a repeated key, of which two readers might each take another.
    if _signed_part(public_key, fields) != signed:
        raise ValueError("it is not written in the canonical way")
    return fields


def _unproved_by(anchor: Anchor, *, chains: Chains, public_key: str) -> list[str]:
    """Say what an anchor leaves open, though the bundle agrees with it."""
    unproved = []
    total = len(chains.places)
    later = sum(not place.is_covered_by(anchor) for place in chains.places.values())
    if later:
        unproved.append(f"Of its {total:,} entries, those later than the anchor are not proved: {later:,}.")
    if anchor.public_key != public_key:
        unproved.append(f"The anchor is only as good as its key, {anchor.public_key}.")
    return unproved
