"""Receives traces by OTLP over HTTP. Every reply, a refusal too, is in the encoding of its request."""

import asyncio
import gzip
import io
import zlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import JSONResponse
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as messages

from rightful.connectors.transcripts import spans
from rightful.connectors.transcripts.json_values import decode_if_json
from rightful.connectors.transcripts.nodes import Node
from rightful.core.errors import BadInput, RightfulError
from rightful.harness.transcripts.receiver import Receiver
from rightful.web import replies
from rightful.web.access import Agent
from rightful.web.service import Served, Service

PATH = "/v1/traces"
MAX_UNPACKED = 32 * 1024 * 1024
_SWEEP_SECONDS = 60
_MAX_FAULTS_SHOWN = 5
_PROTOBUF = "application/x-protobuf"
_JSON = "application/json"
_STATUS = {"description": "A google.rpc.Status.", "content": {_PROTOBUF: {}, _JSON: {}}}

# The numbers of google.rpc.Code.
_INVALID_ARGUMENT = 3
_RPC_CODE_BY_STATUS = {
    401: 16,  # Unauthenticated
    403: 7,  # Permission denied
    413: 8,  # Resource exhausted
    503: 14,  # Unavailable
}


def _receiver_of(app: FastAPI) -> Receiver:
    """Return the application's one receiver, which is made when it is first needed."""
    if not hasattr(app.state, "receiver"):
        app.state.receiver = Receiver(app.state.service.ledger.session)
    receiver: Receiver = app.state.receiver
    return receiver


async def _sweep_forever(app: FastAPI) -> None:
    """Write, once a minute, the transcripts of the traces that have gone quiet."""
    service: Service = app.state.service
    while True:
        with suppress(RightfulError):  # The spans stay in the journal for the next round.
            await service.run_work(_receiver_of(app).record_quiet)
        await asyncio.sleep(_SWEEP_SECONDS)


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    sweeper = asyncio.create_task(_sweep_forever(app))
    yield
    sweeper.cancel()


router = APIRouter(tags=["traces"], lifespan=_lifespan, responses={"4XX": _STATUS, "5XX": _STATUS})


@router.post(PATH, openapi_extra={"requestBody": {"required": True, "content": {_PROTOBUF: {}, _JSON: {}}}})
async def export(request: Request, caller: Agent, service: Served) -> Response:
    """Take spans. Those of models, tools and agents become recorded runs, without their text."""
    media_type = _media_type(request)
    if media_type not in (_PROTOBUF, _JSON):
        raise BadInput("bad-media-type", f"Send traces as {_PROTOBUF} or as {_JSON}.")
    body = await request.body()
    encoding = request.headers.get("content-encoding", "").strip().lower()
    document = await service.run_work(lambda: _decode(_unpack(body, encoding), media_type))

    reply = messages.ExportTraceServiceResponse()
    if document is None:
        # Unknown members must be ignored, but whoever sends logs here by mistake is warned.
        reply.partial_success.error_message = "The body has no resourceSpans, so nothing was taken from it."
    else:
        receiver = _receiver_of(request.app)
        faults = await service.run_work(lambda: receiver.receive(document, caller.name))
        if faults:
            distinct = list(dict.fromkeys(faults))
            reply.partial_success.rejected_spans = len(faults)
            reply.partial_success.error_message = " ".join(f"{fault}." for fault in distinct[:_MAX_FAULTS_SHOWN])

    if media_type == _JSON:
        return JSONResponse(MessageToDict(reply))
    return Response(reply.SerializeToString(), media_type=_PROTOBUF)


def refusal(request: Request, error: RightfulError) -> Response:
    """Refuse with a google.rpc.Status. Senders retry on 503, and not on 4xx."""
    code = _RPC_CODE_BY_STATUS.get(error.http_status, _INVALID_ARGUMENT)
    message = replies.message_of(error)
    if _media_type(request) == _JSON:
        return JSONResponse({"code": code, "message": message}, error.http_status)
    # On the wire a Status is this message, a number and a text, which spares a dependency.
    status = messages.ExportTracePartialSuccess(rejected_spans=code, error_message=message)
    return Response(status.SerializeToString(), error.http_status, media_type=_PROTOBUF)


def _media_type(request: Request) -> str:
    media_type, _, _ = request.headers.get("content-type", "").partition(";")
    return media_type.strip().lower()


def _unpack(body: bytes, encoding: str) -> bytes:
    """Undo a body's compression, without ever holding more than `MAX_UNPACKED` bytes of it."""
    if encoding in ("", "identity"):
        return body
    if encoding != "gzip":
        raise BadInput("bad-media-type", "Compress the body with gzip, or not at all.")
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(body)).read(MAX_UNPACKED + 1)
    except (OSError, EOFError, zlib.error):
        raise BadInput("bad-request", "The body is not gzip, or is cut short.") from None
    if len(data) > MAX_UNPACKED:
        raise BadInput("too-large", f"Unpacked, a body may take {MAX_UNPACKED:,} bytes at most. Send smaller batches.")
    return data


def _decode(data: bytes, media_type: str) -> Any:
    """Read a body as JSON values. Return None for an object whose members hold no spans."""
    with suppress(DecodeError, ValueError, RecursionError):
        if media_type == _PROTOBUF:
            return MessageToDict(messages.ExportTraceServiceRequest.FromString(data))
        document = decode_if_json(data.decode("utf-8-sig"))
        if document == {} or _holds_spans(document):
            return document
        if isinstance(document, dict):
            return None
    raise BadInput("bad-request", f"The body is no ExportTraceServiceRequest in {media_type}.")


def _holds_spans(document: Any) -> bool:
    members = document if isinstance(document, list) else [document]
    return any(spans.recognises(Node(member)) for member in members)
