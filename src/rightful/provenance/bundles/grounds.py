"""The records in a bundle, which must hold the whole cone of its decision, as far as that was not erased.

They come from a stranger. A line is parsed only if it is needed, and only after a check that parsing it is cheap.
"""

import json
import re
from collections.abc import Container, Iterator

from rightful.core.iris import SCHEME, Iri, as_iri
from rightful.core.records import Record
from rightful.graph import turtle
from rightful.ledger import records
from rightful.ledger.signing import verifies
from rightful.provenance.approvals.answers import Answer, how_signed
from rightful.provenance.bundles.form import Contradiction

_NAMED_LINE = re.compile(r"(?P<transaction>[0-9a-f]{32})/<(?P<local>\w+)> [^\n]*")
_MARKUP = re.compile(r"[\w<>:/;,.^ +-]{,4096}")
_ERASED_LIST = re.compile(r";core:erased ([^;]*)")
_ENDING_TERMS = {
    "Withdrawal": "core:withdraws",
    "Retirement": "core:withdraws",
    "Revocation": "con:ends",
    "Delisting": "con:ends",
    "Step": "prov:used",
}
"""For each class of record that can end another, the term by which it names that one."""


class Grounds:
    """The records of one bundle. Making it raises Contradiction if part of the decision's cone is missing."""

    def __init__(self, lines_by_transaction: dict[str, list[str]], decision: str) -> None:
        self._lines = _lines_by_iri(lines_by_transaction)
        self._erasure_of = _erasures_by_record(self._lines)
        self._cone = _cone_of(Iri(decision), self._lines, erased=self._erasure_of)
        self.erased = sorted(self._cone - self._lines.keys())
        """The grounds for which an erasure stands in."""
        self._parsed: dict[Iri, Record] = {}

    def signatures(self, commands: list[list[str]]) -> Iterator[str]:
        """Check the signature of each approval and of each signed command, and say who signed what."""
        for approval in self._records_of("Approval"):
            yield self._checked_approval(approval)
        for message, signature, enrolment in commands:
            signer = self._checked_signer(Iri(enrolment), signature=signature, message=message.encode())
            # The third line of what was signed is the command, which starts with its kind.
            kind = json.loads(message.split("\n")[2])[0]
            yield f"{kind} {signer}"

    def retracted(self) -> Iterator[str]:
        """Name each ground that a record in the bundle has ended, and give the reason."""
        for ground in self.erased:
            reason = turtle.text_on(self._lines[self._erasure_of[ground]], "core:description")
            yield f"{ground.short}: erased: {reason or ''}"
        for ending in self._records_of(*_ENDING_TERMS):
            if ending.iri in self._cone:
                continue
            properties = ending.properties
            if ending.iri.kind == "Step" and properties["core:name"] != "revoked":
                continue
            ground = Iri(str(properties[_ENDING_TERMS[ending.iri.kind]]))
            if ground in self._cone:
                yield f"{ground.short}: {properties.get('core:description') or ''}"

    def _checked_approval(self, approval: Record) -> str:
        if not isinstance(approval, records.Approval):
            raise ValueError("its class is not the one in its name")
        answer = Answer(approval.statement, approval.signature)
        signer = self._checked_signer(approval.was_attributed_to, signature=answer.signature, message=answer.message())
        statement = json.loads(answer.statement)
        signed = (statement["request"], statement["verdict"], statement.get("token"))
        if signed != (approval.answers, approval.verdict, approval.via_token):
            raise Contradiction(f"{approval.iri.short} is not what its approver signed")
        if "token" in statement:
            signer += f", {how_signed(approval)}"
        return f"{Iri(statement['request']).short} {statement['verdict']} {signer}"

    def _checked_signer(self, enrolment: Iri, *, signature: str, message: bytes) -> str:
        approver = self._record(enrolment)
        if not isinstance(approver, records.Approver):
            raise ValueError("it is not an enrolment")
        if not verifies(approver.public_key, signature, message):
            raise Contradiction(f"a signature in it is not by the key of {approver.iri.short}")
        return f"by {approver.name}, with the key {approver.public_key}"

    def _records_of(self, *kinds: str) -> list[Record]:
        return [self._record(iri) for iri in self._lines if iri.kind in kinds]

    def _record(self, iri: Iri) -> Record:
        if iri not in self._parsed:
            line = self._lines[iri]
            _require_flat(line)
            self._parsed[iri] = turtle.read_line(iri.transaction, line)
        return self._parsed[iri]


def _lines_by_iri(lines_by_transaction: dict[str, list[str]]) -> dict[Iri, str]:
    lines_by_iri: dict[Iri, str] = {}
    for transaction, lines in lines_by_transaction.items():
        for line in lines:
            named = _NAMED_LINE.fullmatch(f"{transaction}/{line}")
            if not named:
                raise ValueError("a line is not a record")
            iri = as_iri(f"{SCHEME}{named['transaction']}/{named['local']}")
            if iri in lines_by_iri:
                raise ValueError("a record is given twice")
            lines_by_iri[iri] = line
    return lines_by_iri


def _erasures_by_record(lines: dict[Iri, str]) -> dict[Iri, Iri]:
    """Give the erasure of each record that one names. Its line is not parsed, since it may name very many."""
    erasures: dict[Iri, Iri] = {}
    for iri, line in lines.items():
        if iri.kind != "Erasure":
            continue
        for references in _ERASED_LIST.findall(_markup_of(line)):
            erasures |= dict.fromkeys(map(as_iri, turtle.cited(references)), iri)
    return erasures


def _cone_of(decision: Iri, lines: dict[Iri, str], *, erased: Container[Iri]) -> set[Iri]:
    cone = {decision}
    pending = [decision]
    for iri in pending:
        if iri not in lines:
            if iri in erased and iri != decision:
                continue
            raise Contradiction(f"it lacks {iri.short[:80]}, which the decision rests on")
        new_grounds = set(map(as_iri, turtle.grounds(iri.transaction, lines[iri]))) - cone
        pending += new_grounds
        cone |= new_grounds
    return cone


def _markup_of(line: str) -> str:
    """Give a line without its texts."""
    without_escapes = line.replace("\\\\", "").replace('\\"', "")
    return "".join(without_escapes.split('"')[::2])


def _require_flat(line: str) -> None:
    """Refuse a line that is long or nested outside its texts, on which the parser could recurse or dawdle."""
    markup = _markup_of(line)
    if not _MARKUP.fullmatch(markup) or "<<" in markup:
        raise ValueError("a line is not as the store writes it")
