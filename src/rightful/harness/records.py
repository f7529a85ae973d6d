"""The harness records, generated from the ontology and the shapes. Edit those, then `make generate`."""

from __future__ import annotations

from datetime import datetime
from typing import Literal, TypeAlias

from rightful.core import literals
from rightful.core.iris import Iri
from rightful.core.records import Record

HarnessStepAction: TypeAlias = Literal["extract", "gate", "inject", "meta", "yield"]
HarnessStepActor: TypeAlias = Literal["principal", "inferencer", "executor", "harness"]
HarnessStepPhase: TypeAlias = Literal["idle", "inferring", "acting", "yielded"]
RecordedCallPermission: TypeAlias = Literal["allow", "deny", "grant", "refuse"]
ToolRuleMode: TypeAlias = Literal["allow", "ask", "deny", "revoked"]
SightActor: TypeAlias = Literal["principal", "inferencer", "executor"]
SightSees: TypeAlias = Literal[
    "system",
    "instruction",
    "summary",
    "say",
    "propose",
    "allow",
    "ask",
    "deny",
    "grant",
    "refuse",
    "execute",
    "result",
    "tool-result",
    "permission-denied",
    "tool-granted",
    "tool-revoked",
]
MessageKind: TypeAlias = Literal[
    "system",
    "instruction",
    "summary",
    "say",
    "propose",
    "allow",
    "ask",
    "deny",
    "grant",
    "refuse",
    "execute",
    "result",
    "tool-result",
    "permission-denied",
    "tool-granted",
    "tool-revoked",
]
MessageSender: TypeAlias = Literal["principal", "inferencer", "executor", "harness"]
MessageReceiver: TypeAlias = Literal["principal", "inferencer", "executor", "harness"]
RecordedMessageRole: TypeAlias = Literal["principal", "inferencer", "executor", "harness"]
RemarkKind: TypeAlias = Literal["system", "instruction", "summary", "say"]


class Conversation(Record):
    """One named log of the messages between a person, a model and its tools, kept within a budget of tokens."""

    type = "har:Conversation"
    prov_type = "prov:Entity"

    name: str
    window: int
    fixed: int

    _ATTRIBUTES = {"core:name": "name", "har:window": "window", "har:fixed": "fixed"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a har:Conversation,prov:Entity"
            f";core:name {literals.text(self.name)}"
            f";har:window {self.window:d}"
            f";har:fixed {self.fixed:d}"
        )
        return line


class StepResult(Record):
    """Anything that one step added to a conversation: a message, a rule for a tool, or a role's scope."""

    type = "har:StepResult"
    prov_type = "prov:Entity"

    conversation: Iri[Conversation]
    was_generated_by: Iri[HarnessStep]

    _ATTRIBUTES = {"har:conversation": "conversation", "prov:wasGeneratedBy": "was_generated_by"}
    _REPEATED = frozenset()


class RecordedContent(Record):
    """A text in an imported run. Its hash and size are always kept, and the text itself only on request."""

    type = "har:RecordedContent"
    prov_type = "prov:Entity"

    in_run: Iri[RecordedRun]
    size: int | None = None
    digest: str | None = None
    value: str | None = None
    generated_at_time: datetime | None = None

    _ATTRIBUTES = {
        "har:inRun": "in_run",
        "har:size": "size",
        "har:digest": "digest",
        "prov:value": "value",
        "prov:generatedAtTime": "generated_at_time",
    }
    _REPEATED = frozenset()


class ProtocolBreak(Record):
    """A note of a place where an imported run breaks the rules of tool use."""

    type = "har:ProtocolBreak"
    prov_type = "prov:Entity"

    in_run: Iri[RecordedRun]
    break_kind: str
    turn: int
    call_id: str
    in_call: Iri[RecordedCall] | None = None
    was_generated_by: Iri[RecordedRun]

    _ATTRIBUTES = {
        "har:inRun": "in_run",
        "har:breakKind": "break_kind",
        "har:turn": "turn",
        "har:callId": "call_id",
        "har:inCall": "in_call",
        "prov:wasGeneratedBy": "was_generated_by",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a har:ProtocolBreak,prov:Entity"
            f";har:inRun <{self.in_run.removeprefix(base)}>"
            f";har:breakKind {literals.text(self.break_kind)}"
            f";har:turn {self.turn:d}"
            f";har:callId {literals.text(self.call_id)}"
        )
        if self.in_call is not None:
            line += f";har:inCall <{self.in_call.removeprefix(base)}>"
        line += f";prov:wasGeneratedBy <{self.was_generated_by.removeprefix(base)}>"
        return line


class ReceivedSpan(Record):
    """A record that one span of an OpenTelemetry trace was sent to the server, and by whom."""

    type = "har:ReceivedSpan"
    prov_type = "prov:Entity"

    name: str
    by: str

    _ATTRIBUTES = {"core:name": "name", "core:by": "by"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a har:ReceivedSpan,prov:Entity"
            f";core:name {literals.text(self.name)}"
            f";core:by {literals.text(self.by)}"
        )
        return line


class HarnessStep(Record):
    """One step that the harness takes in a conversation: showing a view, adding a message, deciding on a call, changing
    a setting or pausing.
    """

    type = "har:HarnessStep"
    prov_type = "prov:Activity"

    conversation: Iri[Conversation]
    number: int
    action: HarnessStepAction
    actor: HarnessStepActor | None = None
    turn: int
    phase: HarnessStepPhase
    budget: int
    used: Iri[Message] | None = None
    ended_at_time: datetime

    _ATTRIBUTES = {
        "har:conversation": "conversation",
        "har:number": "number",
        "har:action": "action",
        "har:actor": "actor",
        "har:turn": "turn",
        "har:phase": "phase",
        "har:budget": "budget",
        "prov:used": "used",
        "prov:endedAtTime": "ended_at_time",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a har:HarnessStep,prov:Activity"
            f";har:conversation <{self.conversation.removeprefix(base)}>"
            f";har:number {self.number:d}"
            f";har:action {literals.text(self.action)}"
        )
        if self.actor is not None:
            line += f";har:actor {literals.text(self.actor)}"
        line += f";har:turn {self.turn:d};har:phase {literals.text(self.phase)};har:budget {self.budget:d}"
        if self.used is not None:
            line += f";prov:used <{self.used.removeprefix(base)}>"
        line += f";prov:endedAtTime {literals.instant(self.ended_at_time)}"
        return line


class RecordedRun(Record):
    """One run of an agent under another harness, imported from that harness's log."""

    type = "har:RecordedRun"
    prov_type = "prov:Activity"

    name: str
    format: str
    digest: str
    fragment: bool
    offered: tuple[str, ...] = ()
    supersedes: Iri[RecordedRun] | None = None
    by: str | None = None

    _ATTRIBUTES = {
        "core:name": "name",
        "har:format": "format",
        "har:digest": "digest",
        "har:fragment": "fragment",
        "har:offered": "offered",
        "har:supersedes": "supersedes",
        "core:by": "by",
    }
    _REPEATED = frozenset(["offered"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a har:RecordedRun,prov:Activity"
            f";core:name {literals.text(self.name)}"
            f";har:format {literals.text(self.format)}"
            f";har:digest {literals.text(self.digest)}"
            f";har:fragment {literals.boolean(self.fragment)}"
        )
        if self.offered:
            line += f";har:offered {literals.any_value(self.offered, base)}"
        if self.supersedes is not None:
            line += f";har:supersedes <{self.supersedes.removeprefix(base)}>"
        if self.by is not None:
            line += f";core:by {literals.text(self.by)}"
        return line


class RecordedCall(Record):
    """One tool call in an imported run."""

    type = "har:RecordedCall"
    prov_type = "prov:Activity"

    in_run: Iri[RecordedRun]
    call_id: str
    name: str
    position: int
    turn: int
    hosted: bool
    permission: tuple[RecordedCallPermission, ...] = ()
    used: Iri[RecordedArguments] | None = None
    started_at_time: datetime | None = None
    fingerprint: str | None = None

    _ATTRIBUTES = {
        "har:inRun": "in_run",
        "har:callId": "call_id",
        "core:name": "name",
        "har:position": "position",
        "har:turn": "turn",
        "har:hosted": "hosted",
        "har:permission": "permission",
        "prov:used": "used",
        "prov:startedAtTime": "started_at_time",
        "har:fingerprint": "fingerprint",
    }
    _REPEATED = frozenset(["permission"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a har:RecordedCall,prov:Activity"
            f";har:inRun <{self.in_run.removeprefix(base)}>"
            f";har:callId {literals.text(self.call_id)}"
            f";core:name {literals.text(self.name)}"
            f";har:position {self.position:d}"
            f";har:turn {self.turn:d}"
            f";har:hosted {literals.boolean(self.hosted)}"
        )
        if self.permission:
            line += f";har:permission {literals.any_value(self.permission, base)}"
        if self.used is not None:
            line += f";prov:used <{self.used.removeprefix(base)}>"
        if self.started_at_time is not None:
            line += f";prov:startedAtTime {literals.instant(self.started_at_time)}"
        if self.fingerprint is not None:
            line += f";har:fingerprint {literals.text(self.fingerprint)}"
        return line


class ToolRule(StepResult):
    """A setting that says whether calls to one tool are allowed, asked about or denied, or that revokes the tool. Only
    release 0.1.0 wrote these.
    """

    type = "har:ToolRule"
    prov_type = "prov:Entity"

    conversation: Iri[Conversation]
    was_generated_by: Iri[HarnessStep]
    tool_name: str
    mode: ToolRuleMode

    _ATTRIBUTES = {
        "har:conversation": "conversation",
        "prov:wasGeneratedBy": "was_generated_by",
        "har:toolName": "tool_name",
        "har:mode": "mode",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a har:ToolRule,prov:Entity"
            f";har:conversation <{self.conversation.removeprefix(base)}>"
            f";prov:wasGeneratedBy <{self.was_generated_by.removeprefix(base)}>"
            f";har:toolName {literals.text(self.tool_name)}"
            f";har:mode {literals.text(self.mode)}"
        )
        return line


class Sight(StepResult):
    """A setting that says which messages one role sees from then on."""

    type = "har:Sight"
    prov_type = "prov:Entity"

    conversation: Iri[Conversation]
    was_generated_by: Iri[HarnessStep]
    actor: SightActor
    sees: tuple[SightSees, ...] = ()
    hides: tuple[str, ...] = ()

    _ATTRIBUTES = {
        "har:conversation": "conversation",
        "prov:wasGeneratedBy": "was_generated_by",
        "har:actor": "actor",
        "har:sees": "sees",
        "har:hides": "hides",
    }
    _REPEATED = frozenset(["sees", "hides"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a har:Sight,prov:Entity"
            f";har:conversation <{self.conversation.removeprefix(base)}>"
            f";prov:wasGeneratedBy <{self.was_generated_by.removeprefix(base)}>"
            f";har:actor {literals.text(self.actor)}"
        )
        if self.sees:
            line += f";har:sees {literals.any_value(self.sees, base)}"
        if self.hides:
            line += f";har:hides {literals.any_value(self.hides, base)}"
        return line


class Message(StepResult):
    """One item in a conversation's log, sent from one role to another. The roles are the principal (the person), the
    inferencer (the model), the executor (which runs tools) and the harness.
    """

    type = "har:Message"
    prov_type = "prov:Entity"

    conversation: Iri[Conversation]
    was_generated_by: Iri[HarnessStep]
    number: int
    turn: int
    kind: MessageKind
    sender: MessageSender
    receiver: MessageReceiver
    text: str
    cost: int
    tag: tuple[str, ...] = ()
    follows: Iri[Message] | None = None

    _ATTRIBUTES = {
        "har:conversation": "conversation",
        "prov:wasGeneratedBy": "was_generated_by",
        "har:number": "number",
        "har:turn": "turn",
        "har:kind": "kind",
        "har:sender": "sender",
        "har:receiver": "receiver",
        "har:text": "text",
        "har:cost": "cost",
        "har:tag": "tag",
        "har:follows": "follows",
    }
    _REPEATED = frozenset(["tag"])


class RecordedMessage(RecordedContent):
    """Something that was said in an imported run."""

    type = "har:RecordedMessage"
    prov_type = "prov:Entity"

    in_run: Iri[RecordedRun]
    size: int | None = None
    digest: str | None = None
    value: str | None = None
    generated_at_time: datetime | None = None
    position: int
    turn: int
    role: RecordedMessageRole
    was_generated_by: Iri[RecordedRun]

    _ATTRIBUTES = {
        "har:inRun": "in_run",
        "har:size": "size",
        "har:digest": "digest",
        "prov:value": "value",
        "prov:generatedAtTime": "generated_at_time",
        "har:position": "position",
        "har:turn": "turn",
        "har:role": "role",
        "prov:wasGeneratedBy": "was_generated_by",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a har:RecordedMessage,prov:Entity"
            f";har:inRun <{self.in_run.removeprefix(base)}>"
        )
        if self.size is not None:
            line += f";har:size {self.size:d}"
        if self.digest is not None:
            line += f";har:digest {literals.text(self.digest)}"
        if self.value is not None:
            line += f";prov:value {literals.text(self.value)}"
        if self.generated_at_time is not None:
            line += f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        line += (
            f";har:position {self.position:d}"
            f";har:turn {self.turn:d}"
            f";har:role {literals.text(self.role)}"
            f";prov:wasGeneratedBy <{self.was_generated_by.removeprefix(base)}>"
        )
        return line


class RecordedArguments(RecordedContent):
    """The arguments of a call in an imported run."""

    type = "har:RecordedArguments"
    prov_type = "prov:Entity"

    in_run: Iri[RecordedRun]
    size: int | None = None
    digest: str | None = None
    value: str | None = None
    generated_at_time: datetime | None = None
    was_generated_by: Iri[RecordedRun]

    _ATTRIBUTES = {
        "har:inRun": "in_run",
        "har:size": "size",
        "har:digest": "digest",
        "prov:value": "value",
        "prov:generatedAtTime": "generated_at_time",
        "prov:wasGeneratedBy": "was_generated_by",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a har:RecordedArguments,prov:Entity"
            f";har:inRun <{self.in_run.removeprefix(base)}>"
        )
        if self.size is not None:
            line += f";har:size {self.size:d}"
        if self.digest is not None:
            line += f";har:digest {literals.text(self.digest)}"
        if self.value is not None:
            line += f";prov:value {literals.text(self.value)}"
        if self.generated_at_time is not None:
            line += f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        line += f";prov:wasGeneratedBy <{self.was_generated_by.removeprefix(base)}>"
        return line


class RecordedResult(RecordedContent):
    """What a call in an imported run returned."""

    type = "har:RecordedResult"
    prov_type = "prov:Entity"

    in_run: Iri[RecordedRun]
    size: int | None = None
    digest: str | None = None
    value: str | None = None
    generated_at_time: datetime | None = None
    call_id: str
    turn: int
    failed: bool
    was_generated_by: Iri[RecordedCall] | None = None
    was_derived_from: tuple[Iri[RecordedArguments], ...] = ()

    _ATTRIBUTES = {
        "har:inRun": "in_run",
        "har:size": "size",
        "har:digest": "digest",
        "prov:value": "value",
        "prov:generatedAtTime": "generated_at_time",
        "har:callId": "call_id",
        "har:turn": "turn",
        "har:failed": "failed",
        "prov:wasGeneratedBy": "was_generated_by",
        "prov:wasDerivedFrom": "was_derived_from",
    }
    _REPEATED = frozenset(["was_derived_from"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a har:RecordedResult,prov:Entity"
            f";har:inRun <{self.in_run.removeprefix(base)}>"
        )
        if self.size is not None:
            line += f";har:size {self.size:d}"
        if self.digest is not None:
            line += f";har:digest {literals.text(self.digest)}"
        if self.value is not None:
            line += f";prov:value {literals.text(self.value)}"
        if self.generated_at_time is not None:
            line += f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        line += (
            f";har:callId {literals.text(self.call_id)}"
            f";har:turn {self.turn:d}"
            f";har:failed {literals.boolean(self.failed)}"
        )
        if self.was_generated_by is not None:
            line += f";prov:wasGeneratedBy <{self.was_generated_by.removeprefix(base)}>"
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        return line


class Remark(Message):
    """A message that is not part of a tool call: a prompt, a summary, or what somebody said."""

    type = "har:Remark"
    prov_type = "prov:Entity"

    conversation: Iri[Conversation]
    was_generated_by: Iri[HarnessStep]
    number: int
    turn: int
    kind: RemarkKind
    sender: MessageSender
    receiver: MessageReceiver
    text: str
    cost: int
    tag: tuple[str, ...] = ()
    follows: Iri[Message] | None = None

    _ATTRIBUTES = {
        "har:conversation": "conversation",
        "prov:wasGeneratedBy": "was_generated_by",
        "har:number": "number",
        "har:turn": "turn",
        "har:kind": "kind",
        "har:sender": "sender",
        "har:receiver": "receiver",
        "har:text": "text",
        "har:cost": "cost",
        "har:tag": "tag",
        "har:follows": "follows",
    }
    _REPEATED = frozenset(["tag"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a har:Remark,prov:Entity"
            f";har:conversation <{self.conversation.removeprefix(base)}>"
            f";prov:wasGeneratedBy <{self.was_generated_by.removeprefix(base)}>"
            f";har:number {self.number:d}"
            f";har:turn {self.turn:d}"
            f";har:kind {literals.text(self.kind)}"
            f";har:sender {literals.text(self.sender)}"
            f";har:receiver {literals.text(self.receiver)}"
            f";har:text {literals.text(self.text)}"
            f";har:cost {self.cost:d}"
        )
        if self.tag:
            line += f";har:tag {literals.any_value(self.tag, base)}"
        if self.follows is not None:
            line += f";har:follows <{self.follows.removeprefix(base)}>"
        return line


class Move(Message):
    """A message that takes a tool call to its next state. It is derived from the call's previous move."""

    type = "har:Move"
    prov_type = "prov:Entity"

    conversation: Iri[Conversation]
    was_generated_by: Iri[HarnessStep]
    number: int
    turn: int
    kind: MessageKind
    sender: MessageSender
    receiver: MessageReceiver
    text: str
    cost: int
    tag: tuple[str, ...] = ()
    follows: Iri[Message] | None = None
    call_id: str
    tool_name: str
    was_derived_from: tuple[Iri[Move], ...] = ()
    rule: Iri[ToolRule] | None = None
    background: bool | None = None
    failed: bool | None = None
    was_influenced_by: Iri | None = None

    _ATTRIBUTES = {
        "har:conversation": "conversation",
        "prov:wasGeneratedBy": "was_generated_by",
        "har:number": "number",
        "har:turn": "turn",
        "har:kind": "kind",
        "har:sender": "sender",
        "har:receiver": "receiver",
        "har:text": "text",
        "har:cost": "cost",
        "har:tag": "tag",
        "har:follows": "follows",
        "har:callId": "call_id",
        "har:toolName": "tool_name",
        "prov:wasDerivedFrom": "was_derived_from",
        "har:rule": "rule",
        "har:background": "background",
        "har:failed": "failed",
        "prov:wasInfluencedBy": "was_influenced_by",
    }
    _REPEATED = frozenset(["tag", "was_derived_from"])


class CallProposed(Move):
    """The move in which the model asks for a tool to be run."""

    type = "har:CallProposed"
    prov_type = "prov:Entity"

    conversation: Iri[Conversation]
    was_generated_by: Iri[HarnessStep]
    number: int
    turn: int
    kind: MessageKind
    sender: MessageSender
    receiver: MessageReceiver
    text: str
    cost: int
    tag: tuple[str, ...] = ()
    follows: Iri[Message] | None = None
    call_id: str
    tool_name: str
    was_derived_from: tuple[Iri[Move], ...] = ()
    rule: Iri[ToolRule] | None = None
    background: bool | None = None
    failed: bool | None = None
    was_influenced_by: Iri | None = None

    _ATTRIBUTES = {
        "har:conversation": "conversation",
        "prov:wasGeneratedBy": "was_generated_by",
        "har:number": "number",
        "har:turn": "turn",
        "har:kind": "kind",
        "har:sender": "sender",
        "har:receiver": "receiver",
        "har:text": "text",
        "har:cost": "cost",
        "har:tag": "tag",
        "har:follows": "follows",
        "har:callId": "call_id",
        "har:toolName": "tool_name",
        "prov:wasDerivedFrom": "was_derived_from",
        "har:rule": "rule",
        "har:background": "background",
        "har:failed": "failed",
        "prov:wasInfluencedBy": "was_influenced_by",
    }
    _REPEATED = frozenset(["tag", "was_derived_from"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a har:CallProposed,prov:Entity"
            f";har:conversation <{self.conversation.removeprefix(base)}>"
            f";prov:wasGeneratedBy <{self.was_generated_by.removeprefix(base)}>"
            f";har:number {self.number:d}"
            f";har:turn {self.turn:d}"
            f";har:kind {literals.text(self.kind)}"
            f";har:sender {literals.text(self.sender)}"
            f";har:receiver {literals.text(self.receiver)}"
            f";har:text {literals.text(self.text)}"
            f";har:cost {self.cost:d}"
        )
        if self.tag:
            line += f";har:tag {literals.any_value(self.tag, base)}"
        if self.follows is not None:
            line += f";har:follows <{self.follows.removeprefix(base)}>"
        line += f";har:callId {literals.text(self.call_id)};har:toolName {literals.text(self.tool_name)}"
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        if self.rule is not None:
            line += f";har:rule <{self.rule.removeprefix(base)}>"
        if self.background is not None:
            line += f";har:background {literals.boolean(self.background)}"
        if self.failed is not None:
            line += f";har:failed {literals.boolean(self.failed)}"
        if self.was_influenced_by is not None:
            line += f";prov:wasInfluencedBy <{self.was_influenced_by.removeprefix(base)}>"
        return line


class CallAsked(Move):
    """The move in which the harness asks the person whether a call may run."""

    type = "har:CallAsked"
    prov_type = "prov:Entity"

    conversation: Iri[Conversation]
    was_generated_by: Iri[HarnessStep]
    number: int
    turn: int
    kind: MessageKind
    sender: MessageSender
    receiver: MessageReceiver
    text: str
    cost: int
    tag: tuple[str, ...] = ()
    follows: Iri[Message] | None = None
    call_id: str
    tool_name: str
    was_derived_from: tuple[Iri[Move], ...] = ()
    rule: Iri[ToolRule] | None = None
    background: bool | None = None
    failed: bool | None = None
    was_influenced_by: Iri | None = None

    _ATTRIBUTES = {
        "har:conversation": "conversation",
        "prov:wasGeneratedBy": "was_generated_by",
        "har:number": "number",
        "har:turn": "turn",
        "har:kind": "kind",
        "har:sender": "sender",
        "har:receiver": "receiver",
        "har:text": "text",
        "har:cost": "cost",
        "har:tag": "tag",
        "har:follows": "follows",
        "har:callId": "call_id",
        "har:toolName": "tool_name",
        "prov:wasDerivedFrom": "was_derived_from",
        "har:rule": "rule",
        "har:background": "background",
        "har:failed": "failed",
        "prov:wasInfluencedBy": "was_influenced_by",
    }
    _REPEATED = frozenset(["tag", "was_derived_from"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a har:CallAsked,prov:Entity"
            f";har:conversation <{self.conversation.removeprefix(base)}>"
            f";prov:wasGeneratedBy <{self.was_generated_by.removeprefix(base)}>"
            f";har:number {self.number:d}"
            f";har:turn {self.turn:d}"
            f";har:kind {literals.text(self.kind)}"
            f";har:sender {literals.text(self.sender)}"
            f";har:receiver {literals.text(self.receiver)}"
            f";har:text {literals.text(self.text)}"
            f";har:cost {self.cost:d}"
        )
        if self.tag:
            line += f";har:tag {literals.any_value(self.tag, base)}"
        if self.follows is not None:
            line += f";har:follows <{self.follows.removeprefix(base)}>"
        line += f";har:callId {literals.text(self.call_id)};har:toolName {literals.text(self.tool_name)}"
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        if self.rule is not None:
            line += f";har:rule <{self.rule.removeprefix(base)}>"
        if self.background is not None:
            line += f";har:background {literals.boolean(self.background)}"
        if self.failed is not None:
            line += f";har:failed {literals.boolean(self.failed)}"
        if self.was_influenced_by is not None:
            line += f";prov:wasInfluencedBy <{self.was_influenced_by.removeprefix(base)}>"
        return line


class CallPermitted(Move):
    """The move in which a rule or the person lets a call run."""

    type = "har:CallPermitted"
    prov_type = "prov:Entity"

    conversation: Iri[Conversation]
    was_generated_by: Iri[HarnessStep]
    number: int
    turn: int
    kind: MessageKind
    sender: MessageSender
    receiver: MessageReceiver
    text: str
    cost: int
    tag: tuple[str, ...] = ()
    follows: Iri[Message] | None = None
    call_id: str
    tool_name: str
    was_derived_from: tuple[Iri[Move], ...] = ()
    rule: Iri[ToolRule] | None = None
    background: bool | None = None
    failed: bool | None = None
    was_influenced_by: Iri | None = None

    _ATTRIBUTES = {
        "har:conversation": "conversation",
        "prov:wasGeneratedBy": "was_generated_by",
        "har:number": "number",
        "har:turn": "turn",
        "har:kind": "kind",
        "har:sender": "sender",
        "har:receiver": "receiver",
        "har:text": "text",
        "har:cost": "cost",
        "har:tag": "tag",
        "har:follows": "follows",
        "har:callId": "call_id",
        "har:toolName": "tool_name",
        "prov:wasDerivedFrom": "was_derived_from",
        "har:rule": "rule",
        "har:background": "background",
        "har:failed": "failed",
        "prov:wasInfluencedBy": "was_influenced_by",
    }
    _REPEATED = frozenset(["tag", "was_derived_from"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a har:CallPermitted,prov:Entity"
            f";har:conversation <{self.conversation.removeprefix(base)}>"
            f";prov:wasGeneratedBy <{self.was_generated_by.removeprefix(base)}>"
            f";har:number {self.number:d}"
            f";har:turn {self.turn:d}"
            f";har:kind {literals.text(self.kind)}"
            f";har:sender {literals.text(self.sender)}"
            f";har:receiver {literals.text(self.receiver)}"
            f";har:text {literals.text(self.text)}"
            f";har:cost {self.cost:d}"
        )
        if self.tag:
            line += f";har:tag {literals.any_value(self.tag, base)}"
        if self.follows is not None:
            line += f";har:follows <{self.follows.removeprefix(base)}>"
        line += f";har:callId {literals.text(self.call_id)};har:toolName {literals.text(self.tool_name)}"
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        if self.rule is not None:
            line += f";har:rule <{self.rule.removeprefix(base)}>"
        if self.background is not None:
            line += f";har:background {literals.boolean(self.background)}"
        if self.failed is not None:
            line += f";har:failed {literals.boolean(self.failed)}"
        if self.was_influenced_by is not None:
            line += f";prov:wasInfluencedBy <{self.was_influenced_by.removeprefix(base)}>"
        return line


class CallRefused(Move):
    """The move in which a rule or the person stops a call."""

    type = "har:CallRefused"
    prov_type = "prov:Entity"

    conversation: Iri[Conversation]
    was_generated_by: Iri[HarnessStep]
    number: int
    turn: int
    kind: MessageKind
    sender: MessageSender
    receiver: MessageReceiver
    text: str
    cost: int
    tag: tuple[str, ...] = ()
    follows: Iri[Message] | None = None
    call_id: str
    tool_name: str
    was_derived_from: tuple[Iri[Move], ...] = ()
    rule: Iri[ToolRule] | None = None
    background: bool | None = None
    failed: bool | None = None
    was_influenced_by: Iri | None = None

    _ATTRIBUTES = {
        "har:conversation": "conversation",
        "prov:wasGeneratedBy": "was_generated_by",
        "har:number": "number",
        "har:turn": "turn",
        "har:kind": "kind",
        "har:sender": "sender",
        "har:receiver": "receiver",
        "har:text": "text",
        "har:cost": "cost",
        "har:tag": "tag",
        "har:follows": "follows",
        "har:callId": "call_id",
        "har:toolName": "tool_name",
        "prov:wasDerivedFrom": "was_derived_from",
        "har:rule": "rule",
        "har:background": "background",
        "har:failed": "failed",
        "prov:wasInfluencedBy": "was_influenced_by",
    }
    _REPEATED = frozenset(["tag", "was_derived_from"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a har:CallRefused,prov:Entity"
            f";har:conversation <{self.conversation.removeprefix(base)}>"
            f";prov:wasGeneratedBy <{self.was_generated_by.removeprefix(base)}>"
            f";har:number {self.number:d}"
            f";har:turn {self.turn:d}"
            f";har:kind {literals.text(self.kind)}"
            f";har:sender {literals.text(self.sender)}"
            f";har:receiver {literals.text(self.receiver)}"
            f";har:text {literals.text(self.text)}"
            f";har:cost {self.cost:d}"
        )
        if self.tag:
            line += f";har:tag {literals.any_value(self.tag, base)}"
        if self.follows is not None:
            line += f";har:follows <{self.follows.removeprefix(base)}>"
        line += f";har:callId {literals.text(self.call_id)};har:toolName {literals.text(self.tool_name)}"
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        if self.rule is not None:
            line += f";har:rule <{self.rule.removeprefix(base)}>"
        if self.background is not None:
            line += f";har:background {literals.boolean(self.background)}"
        if self.failed is not None:
            line += f";har:failed {literals.boolean(self.failed)}"
        if self.was_influenced_by is not None:
            line += f";prov:wasInfluencedBy <{self.was_influenced_by.removeprefix(base)}>"
        return line


class CallRunning(Move):
    """The move in which the harness hands a permitted call to whatever runs the tool."""

    type = "har:CallRunning"
    prov_type = "prov:Entity"

    conversation: Iri[Conversation]
    was_generated_by: Iri[HarnessStep]
    number: int
    turn: int
    kind: MessageKind
    sender: MessageSender
    receiver: MessageReceiver
    text: str
    cost: int
    tag: tuple[str, ...] = ()
    follows: Iri[Message] | None = None
    call_id: str
    tool_name: str
    was_derived_from: tuple[Iri[Move], ...] = ()
    rule: Iri[ToolRule] | None = None
    background: bool | None = None
    failed: bool | None = None
    was_influenced_by: Iri | None = None

    _ATTRIBUTES = {
        "har:conversation": "conversation",
        "prov:wasGeneratedBy": "was_generated_by",
        "har:number": "number",
        "har:turn": "turn",
        "har:kind": "kind",
        "har:sender": "sender",
        "har:receiver": "receiver",
        "har:text": "text",
        "har:cost": "cost",
        "har:tag": "tag",
        "har:follows": "follows",
        "har:callId": "call_id",
        "har:toolName": "tool_name",
        "prov:wasDerivedFrom": "was_derived_from",
        "har:rule": "rule",
        "har:background": "background",
        "har:failed": "failed",
        "prov:wasInfluencedBy": "was_influenced_by",
    }
    _REPEATED = frozenset(["tag", "was_derived_from"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a har:CallRunning,prov:Entity"
            f";har:conversation <{self.conversation.removeprefix(base)}>"
            f";prov:wasGeneratedBy <{self.was_generated_by.removeprefix(base)}>"
            f";har:number {self.number:d}"
            f";har:turn {self.turn:d}"
            f";har:kind {literals.text(self.kind)}"
            f";har:sender {literals.text(self.sender)}"
            f";har:receiver {literals.text(self.receiver)}"
            f";har:text {literals.text(self.text)}"
            f";har:cost {self.cost:d}"
        )
        if self.tag:
            line += f";har:tag {literals.any_value(self.tag, base)}"
        if self.follows is not None:
            line += f";har:follows <{self.follows.removeprefix(base)}>"
        line += f";har:callId {literals.text(self.call_id)};har:toolName {literals.text(self.tool_name)}"
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        if self.rule is not None:
            line += f";har:rule <{self.rule.removeprefix(base)}>"
        if self.background is not None:
            line += f";har:background {literals.boolean(self.background)}"
        if self.failed is not None:
            line += f";har:failed {literals.boolean(self.failed)}"
        if self.was_influenced_by is not None:
            line += f";prov:wasInfluencedBy <{self.was_influenced_by.removeprefix(base)}>"
        return line


class CallFinished(Move):
    """The move in which a tool's result comes back to the harness."""

    type = "har:CallFinished"
    prov_type = "prov:Entity"

    conversation: Iri[Conversation]
    was_generated_by: Iri[HarnessStep]
    number: int
    turn: int
    kind: MessageKind
    sender: MessageSender
    receiver: MessageReceiver
    text: str
    cost: int
    tag: tuple[str, ...] = ()
    follows: Iri[Message] | None = None
    call_id: str
    tool_name: str
    was_derived_from: tuple[Iri[Move], ...] = ()
    rule: Iri[ToolRule] | None = None
    background: bool | None = None
    failed: bool | None = None
    was_influenced_by: Iri | None = None

    _ATTRIBUTES = {
        "har:conversation": "conversation",
        "prov:wasGeneratedBy": "was_generated_by",
        "har:number": "number",
        "har:turn": "turn",
        "har:kind": "kind",
        "har:sender": "sender",
        "har:receiver": "receiver",
        "har:text": "text",
        "har:cost": "cost",
        "har:tag": "tag",
        "har:follows": "follows",
        "har:callId": "call_id",
        "har:toolName": "tool_name",
        "prov:wasDerivedFrom": "was_derived_from",
        "har:rule": "rule",
        "har:background": "background",
        "har:failed": "failed",
        "prov:wasInfluencedBy": "was_influenced_by",
    }
    _REPEATED = frozenset(["tag", "was_derived_from"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a har:CallFinished,prov:Entity"
            f";har:conversation <{self.conversation.removeprefix(base)}>"
            f";prov:wasGeneratedBy <{self.was_generated_by.removeprefix(base)}>"
            f";har:number {self.number:d}"
            f";har:turn {self.turn:d}"
            f";har:kind {literals.text(self.kind)}"
            f";har:sender {literals.text(self.sender)}"
            f";har:receiver {literals.text(self.receiver)}"
            f";har:text {literals.text(self.text)}"
            f";har:cost {self.cost:d}"
        )
        if self.tag:
            line += f";har:tag {literals.any_value(self.tag, base)}"
        if self.follows is not None:
            line += f";har:follows <{self.follows.removeprefix(base)}>"
        line += f";har:callId {literals.text(self.call_id)};har:toolName {literals.text(self.tool_name)}"
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        if self.rule is not None:
            line += f";har:rule <{self.rule.removeprefix(base)}>"
        if self.background is not None:
            line += f";har:background {literals.boolean(self.background)}"
        if self.failed is not None:
            line += f";har:failed {literals.boolean(self.failed)}"
        if self.was_influenced_by is not None:
            line += f";prov:wasInfluencedBy <{self.was_influenced_by.removeprefix(base)}>"
        return line


class CallAnswered(Move):
    """The last move of a call, in which the model is told its result or that it was denied."""

    type = "har:CallAnswered"
    prov_type = "prov:Entity"

    conversation: Iri[Conversation]
    was_generated_by: Iri[HarnessStep]
    number: int
    turn: int
    kind: MessageKind
    sender: MessageSender
    receiver: MessageReceiver
    text: str
    cost: int
    tag: tuple[str, ...] = ()
    follows: Iri[Message] | None = None
    call_id: str
    tool_name: str
    was_derived_from: tuple[Iri[Move], ...] = ()
    rule: Iri[ToolRule] | None = None
    background: bool | None = None
    failed: bool | None = None
    was_influenced_by: Iri | None = None

    _ATTRIBUTES = {
        "har:conversation": "conversation",
        "prov:wasGeneratedBy": "was_generated_by",
        "har:number": "number",
        "har:turn": "turn",
        "har:kind": "kind",
        "har:sender": "sender",
        "har:receiver": "receiver",
        "har:text": "text",
        "har:cost": "cost",
        "har:tag": "tag",
        "har:follows": "follows",
        "har:callId": "call_id",
        "har:toolName": "tool_name",
        "prov:wasDerivedFrom": "was_derived_from",
        "har:rule": "rule",
        "har:background": "background",
        "har:failed": "failed",
        "prov:wasInfluencedBy": "was_influenced_by",
    }
    _REPEATED = frozenset(["tag", "was_derived_from"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a har:CallAnswered,prov:Entity"
            f";har:conversation <{self.conversation.removeprefix(base)}>"
            f";prov:wasGeneratedBy <{self.was_generated_by.removeprefix(base)}>"
            f";har:number {self.number:d}"
            f";har:turn {self.turn:d}"
            f";har:kind {literals.text(self.kind)}"
            f";har:sender {literals.text(self.sender)}"
            f";har:receiver {literals.text(self.receiver)}"
            f";har:text {literals.text(self.text)}"
            f";har:cost {self.cost:d}"
        )
        if self.tag:
            line += f";har:tag {literals.any_value(self.tag, base)}"
        if self.follows is not None:
            line += f";har:follows <{self.follows.removeprefix(base)}>"
        line += f";har:callId {literals.text(self.call_id)};har:toolName {literals.text(self.tool_name)}"
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        if self.rule is not None:
            line += f";har:rule <{self.rule.removeprefix(base)}>"
        if self.background is not None:
            line += f";har:background {literals.boolean(self.background)}"
        if self.failed is not None:
            line += f";har:failed {literals.boolean(self.failed)}"
        if self.was_influenced_by is not None:
            line += f";prov:wasInfluencedBy <{self.was_influenced_by.removeprefix(base)}>"
        return line
