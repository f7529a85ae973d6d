"""OTLP over HTTP, for traces. Every reply, a refusal too, is in the encoding of its request."""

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
from rightful.web.service import Served

PATH = "/v1/traces"
MAX_UNPACKED = 32 << 20
_SWEEP_SECONDS = 60
_PROTOBUF, _JSON = "application/x-protobuf", "application/json"
_STATUS = {"description": "A google.rpc.Status.", "content": {_PROTOBUF: {}, _JSON: {}}}
_CODES = {401: 16, 403: 7, 413: 8, 503: 14}  # Those of google.rpc.Code. Any other is 3, an invalid argument.


def _receiver(app: FastAPI) -> Receiver:
    receiver: Receiver = getattr(app.state, "receiver", None) or Receiver(app.state.service.ledger.session)
    app.state.receiver = receiver
    return receiver


@asynccontextmanager
async def _sweeping(app: FastAPI) -> AsyncIterator[None]:
    async def sweep() -> None:
        while True:
            with suppress(RightfulError):  # The spans stay in the journal for the next round.
                await app.state.service.working(_receiver(app).record_quiet)
            await asyncio.sleep(_SWEEP_SECONDS)

    task = asyncio.create_task(sweep())
    yield
    task.cancel()


router = APIRouter(tags=["traces"], lifespan=_sweeping, responses={"4XX": _STATUS, "5XX": _STATUS})


def _kind(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


def refusal(request: Request, error: RightfulError) -> Response:
    """A google.rpc.Status. Senders retry on 503, and not on 4xx."""
    code, message = _CODES.get(error.http_status, 3), replies.message_of(error)
    if _kind(request) == _JSON:
        return JSONResponse({"code": code, "message": message}, error.http_status)
    # On the wire a Status is this message, a number and a text, which spares a dependency.
    status = messages.ExportTracePartialSuccess(rejected_spans=code, error_message=message)
    return Response(status.SerializeToString(), error.http_status, media_type=_PROTOBUF)


def _unpacked(body: bytes, encoding: str) -> bytes:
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


def _document(data: bytes, kind: str) -> Any:
    """None for an object with no member that holds spans."""
    with suppress(DecodeError, ValueError, RecursionError):
        if kind == _PROTOBUF:
            return MessageToDict(messages.ExportTraceServiceRequest.FromString(data))
        found = decode_if_json(data.decode("utf-8-sig"))
        if found == {} or any(spans.recognises(Node(each)) for each in (found if isinstance(found, list) else [found])):
            return found
        if isinstance(found, dict):
            return None
    raise BadInput("bad-request", f"The body is no ExportTraceServiceRequest in {kind}.")


@router.post(PATH, openapi_extra={"requestBody": {"required": True, "content": {_PROTOBUF: {}, _JSON: {}}}})
async def export(request: Request, caller: Agent, service: Served) -> Response:
    """Take spans. Those of models, tools and agents become recorded runs, without their text."""
    kind, body, receiver = _kind(request), await request.body(), _receiver(request.app)
    if kind not in (_PROTOBUF, _JSON):
        raise BadInput("bad-media-type", f"Send traces as {_PROTOBUF} or as {_JSON}.")
    encoding = request.headers.get("content-encoding", "").strip().lower()
    document = await service.working(lambda: _document(_unpacked(body, encoding), kind))
    reply = messages.ExportTraceServiceResponse()
    if document is None:  # Unknown members must be ignored, but whoever sends logs here by mistake is warned.
        reply.partial_success.error_message = "The body has no resourceSpans, so nothing was taken from it."
    elif faults := await service.working(lambda: receiver.receive(document, caller.name)):
        reply.partial_success.rejected_spans = len(faults)
        reply.partial_success.error_message = " ".join(f"{each}." for each in list(dict.fromkeys(faults))[:5])
    return JSONResponse(MessageToDict(reply)) if kind == _JSON else Response(reply.SerializeToString(), media_type=kind)
