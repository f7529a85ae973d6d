"""A bundle: one decision and its grounds, signed, for somebody with no store. docs/operating/trust.md has its keys.

Nothing in a file is parsed until its signature holds, and nothing in it is believed for being signed: anybody can sign.
"""

import hmac
import json
import re
import struct
from base64 import b64decode
from collections.abc import Iterator
from dataclasses import dataclass, field
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from rightful.core.errors import BadInput
from rightful.core.iris import SCHEME, Iri, as_iri
from rightful.core.records import Record
from rightful.graph import turtle
from rightful.ledger.command import canonical
from rightful.ledger.integrity.anchors import Anchor, require_signed
from rightful.ledger.signing import verifies
from rightful.provenance.approvals import answers as approvals

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

MAX_BYTES = 32 * 2**20
_DOMAIN = b"rightful bundle 1\n"
_SIGNATURE = re.compile(rb'\{"signature":"([0-9a-f]{128})",(?="public_key":"([0-9a-f]{64})",)')
_LINK = struct.Struct(">qq17x32s16s32x32s")
_MARKUP = re.compile(r"[\w<>:/;,.^ +-]{,4096}")
_ENDINGS = {
    **dict.fromkeys(["Withdrawal", "Retirement"], "core:withdraws"),
    **dict.fromkeys(["Revocation", "Delisting"], "con:ends"),
    "Step": "prov:used",
}
_FORM = {
    **dict.fromkeys(["store", "time", "by", "decision"], str),
    "explanation": [str],
    "records": {str: [str]},
    "commands": [[str]],
    "results": {str: [str]},
    "chains": [[str]],
}


@dataclass(frozen=True)
class Bundle:
    """What a file that has verified says. `records` has the lines of Turtle of each run, as the store holds them."""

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
        return not self.findings

    @property
    def size(self) -> int:
        return sum(map(len, self.records.values()))

    def turtle(self) -> str:
        return turtle.document((run, "\n".join(lines) + "\n") for run, lines in self.records.items())


class _Unsound(Exception):
    """A signed file contradicts itself."""


def seal(fields: dict[str, Any], key: "Ed25519PrivateKey") -> bytes:
    signed = _signed_part(key.public_key().public_bytes_raw().hex(), fields)
    return b'{"signature":"%s",%s' % (key.sign(_DOMAIN + signed).hex().encode(), signed)


def _signed_part(public_key: str, fields: dict[str, Any]) -> bytes:
    return f'"public_key":"{public_key}",{canonical(fields)[1:]}\n'.encode()


def read(data: bytes, name: str, signer: str | None = None, anchor: Anchor | None = None) -> Bundle:
    """Refuses a file that was changed, or that contradicts itself. To contradict the anchor is a finding."""
    if not (start := _SIGNATURE.match(data)):
        raise BadInput("bad-bundle", f"{name} is not a bundle, or has been reformatted. `rightful bundle` writes one.")
    signed, public_key = data[start.end() :], start[2].decode()
    require_signed(name, verifies(public_key, start[1].decode(), _DOMAIN + signed), public_key, signer)
    try:
        fields = {key: value for key, value in json.loads(data).items() if key not in ("signature", "public_key")}
        # Writing it again refuses a repeated key, of which two readers might each take another.
        if fields.keys() != _FORM.keys() or not all(_fits(fields[key], form) for key, form in _FORM.items()):
            raise ValueError
        if _signed_part(public_key, fields) != signed:
            raise ValueError
        held = _Held(fields["records"], fields["decision"])
        signatures, retracted = [*held.signatures(fields["commands"])], [*held.retracted()]
        hashes, places = _follow(fields)
    except _Unsound as error:
        raise BadInput("bad-bundle", f"{name} is signed, but {error}.") from None
    except (ValueError, TypeError, LookupError, ArithmeticError, SyntaxError, RecursionError, struct.error):
        raise BadInput("bad-bundle", f"{name} is signed, but is not in the form of a bundle.") from None
    findings, unproved = [], ["The explanation, and that nothing else was retracted by then, are the signer's word."]
    if anchor is None:
        unproved.append("It is not proved that the store holds these records. That takes --anchor, and a --chain.")
    elif not (findings := [*_against(anchor, fields, hashes, places)]):
        if later := sum(not _covers(anchor, *place) for place in places.values()):
            unproved.append(f"Of its {len(places):,} entries, those later than the anchor are not proved: {later:,}.")
        if anchor.public_key != public_key:
            unproved.append(f"The anchor is only as good as its key, {anchor.public_key}.")
    if signer is None:
        unproved.append(f"It is only as good as its key, {public_key}. Require yours with --signer.")
    told = {key: fields[key] for key in ("decision", "store", "time", "by", "explanation", "records")}
    checked: dict[str, Any] = {"signatures": signatures, "retracted": retracted}
    checked |= {"anchored": bool(anchor) and not findings, "findings": findings, "unproved": unproved}
    return Bundle(public_key=public_key, **told, **checked)


def _fits(value: Any, form: Any) -> bool:
    if isinstance(form, dict):
        return type(value) is dict and all(_fits(each, form[str]) for each in value.values())
    if isinstance(form, list):
        return type(value) is list and all(_fits(each, form[0]) for each in value)
    return type(value) is form


class _Held:
    """The records of a bundle, which hold the whole cone of its decision."""

    def __init__(self, records: dict[str, list[str]], decision: str) -> None:
        self._lines: dict[Iri, str] = {}
        for run, lines in records.items():
            for line in lines:
                named = re.fullmatch(r"([0-9a-f]{32}/)<(\w+)> [^\n]*", f"{run}/{line}")
                if not named or (iri := Iri(SCHEME + named[1] + named[2])) in self._lines:
                    raise ValueError
                self._lines[iri] = line
        self.cone, pending = {Iri(decision)}, [Iri(decision)]
        for iri in pending:
            if iri not in self._lines:
                raise _Unsound(f"it lacks {iri.short[:80]}, which the decision rests on")
            pending += (new := set(map(as_iri, turtle.grounds(iri.transaction, self._lines[iri]))) - self.cone)
            self.cone |= new
        self._parsed: dict[Iri, Record] = {}

    def _record(self, iri: Iri) -> Record:
        if iri not in self._parsed:
            # Outside its texts a line is short and flat, so that the parser neither recurses nor dawdles.
            markup = "".join(self._lines[iri].replace("\\\\", "").replace('\\"', "").split('"')[::2])
            if not _MARKUP.fullmatch(markup) or "<<" in markup:
                raise ValueError
            self._parsed[iri] = turtle.read_line(iri.transaction, self._lines[iri])
        return self._parsed[iri]

    def _of(self, *kinds: str) -> list[Record]:
        return [self._record(iri) for iri in self._lines if iri.kind in kinds]

    def _signer(self, enrolment: str, signature: str, message: bytes) -> str:
        approver = self._record(Iri(enrolment))
        if not verifies(approver["core:publicKey"], signature, message):
            raise _Unsound(f"a signature in it is not by the key of {approver.iri.short}")
        return f"by {approver['core:name']}, with the key {approver['core:publicKey']}"

    def signatures(self, commands: list[list[str]]) -> Iterator[str]:
        for each in self._of("Approval"):
            answer = approvals.Answer(each["core:statement"], each["core:signature"])
            by = self._signer(each["prov:wasAttributedTo"], answer.signature, answer.message())
            said = json.loads(answer.statement)
            recorded = (each["core:answers"], each["core:verdict"], each.get("core:viaToken"))
            if (said["request"], said["verdict"], said.get("token")) != recorded:
                raise _Unsound(f"{each.iri.short} is not what its approver signed")
            if "token" in said:
                by += f", {approvals.how_signed(each)}"
            yield f"{Iri(said['request']).short} {said['verdict']} {by}"
        for message, signature, enrolment in commands:
            by = self._signer(enrolment, signature, message.encode())
            yield f"{json.loads(message.split(chr(10))[2])[0]} {by}"

    def retracted(self) -> Iterator[str]:
        for each in self._of(*_ENDINGS):
            if each.iri in self.cone or (each.iri.kind == "Step" and each["core:name"] != "revoked"):
                continue
            if (ground := Iri(each[_ENDINGS[each.iri.kind]])) in self.cone:
                yield f"{ground.short}: {each.get('core:description') or ''}"


def _follow(fields: dict[str, Any]) -> tuple[dict[tuple[int, int], str], dict[str, tuple[int, int]]]:
    """The hash at each stream and sequence number of the chains, and the place there of each run with records."""
    hashes, places, results = dict[tuple[int, int], str](), dict[str, tuple[int, int]](), fields["results"]
    streams = set[int]()
    for chain in fields["chains"]:
        expected = None
        for link in (b64decode(text, validate=True) for text in chain):
            stream, sequence, predecessor, run, digest = _LINK.unpack_from(link)
            if (stream, sequence, predecessor) != expected if expected else stream in streams:
                raise _Unsound(f"its chain breaks at entry {sequence:,} of stream {stream}")
            expected = stream, sequence + 1, sha256(link).digest()
            streams.add(stream)
            hashes[stream, sequence] = expected[2].hex()
            if (run := run.hex()) in results:
                secret, result = bytes.fromhex(results[run][0]), results[run][1]
                if run in places or len(secret) != 32 or hmac.digest(secret, result.encode(), "sha256") != digest:
                    raise _Unsound(f"the entry {run[:10]} is not the one in its chain")
                places[run] = stream, sequence
    for run, lines in fields["records"].items() if hashes or results else ():
        if run not in places or not {*lines} <= {*results[run][1].split("\n")[1:]}:
            raise _Unsound(f"the records of {run[:10]} are not those in its chain")
    return hashes, places


def _covers(anchor: Anchor, stream: int, sequence: int) -> bool:
    return stream in anchor.streams and sequence <= anchor.streams[stream].sequence


def _against(
    anchor: Anchor, fields: dict[str, Any], hashes: dict[tuple[int, int], str], places: dict[str, tuple[int, int]]
) -> Iterator[str]:
    if anchor.store != fields["store"]:
        yield "The anchor is of another store."
        return
    if not hashes:
        raise BadInput("no-chain", "This bundle has no chain to check. Ask for one from `rightful bundle --chain`.")
    earlier = [Iri(fields["decision"]).transaction]
    unseen = places.keys() & fields["records"].keys() - {*earlier}
    for run in earlier:  # All that the decision cites came before it, its policy and approvals too.
        earlier += (cited := {Iri(iri).transaction for iri in turtle.cited("".join(fields["records"][run]))} & unseen)
        unseen -= cited
    if not all(_covers(anchor, *places[run]) for run in earlier):
        yield "The anchor does not cover the decision and its grounds: it is older, or they were added."
    for stream in sorted({stream for stream, sequence in places.values() if _covers(anchor, stream, sequence)}):
        head = anchor.streams[stream]
        if (stream, head.sequence) not in hashes:
            yield f"The anchor is further along stream {stream}: the bundle is older, or the stream was cut."
        elif hashes[stream, head.sequence] != head.hash:
            yield f"The history of stream {stream} was rewritten, at or before its entry {head.sequence:,}."
