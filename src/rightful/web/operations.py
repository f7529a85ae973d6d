"""The routes for whoever operates the server: its health, and its metrics."""

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST

from rightful.core.errors import RightfulError
from rightful.web.access import Reader
from rightful.web.middleware import HEALTH
from rightful.web.service import Served

router = APIRouter(tags=["operations"])


@router.get(HEALTH, openapi_extra={"security": []})
async def health(service: Served) -> Response:
    """200 if the journal can be read, and otherwise 503. It needs no token, and so says nothing more."""
    try:
        await service.run_check(lambda: service.ledger.session.journal().last_position())
    except RightfulError:
        return JSONResponse({"status": "failing"}, 503)
    return JSONResponse({"status": "ok"})


@router.get("/metrics", response_class=Response)
async def metrics(caller: Reader, service: Served) -> Response:
    """In Prometheus's text format."""
    text = await service.run_work(service.metrics.text)
    return Response(text, media_type=CONTENT_TYPE_LATEST)
