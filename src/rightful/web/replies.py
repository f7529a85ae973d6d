"""Makes the two responses that many routes share: a page, and a refusal in the form that the client reads."""

from typing import Any

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, JSONResponse

from rightful.core.errors import RightfulError
from rightful.ledger.index.service import BEHIND, lag_notice
from rightful.web.pages import render


def page(request: Request, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    """Render a page for its visitor. If a query for it found the index behind, the page says so."""
    behind = BEHIND.get()
    lag = lag_notice(behind) if behind else None
    state = request.state
    html = render(template, visitor=state.caller, pulse=state.pulse, path=request.scope["path"], lag=lag, **values)
    return HTMLResponse(html, status)


def wants_page(request: Request) -> bool:
    """Say whether a request is a browser's, for a page."""
    return request.headers.get("accept", "").startswith("text/html")


def message_of(error: RightfulError) -> str:
    """Return an error's message in a form that UTF-8 can hold. It may quote half of a surrogate pair."""
    return error.message.encode(errors="backslashreplace").decode()


def refusal(request: Request, error: RightfulError) -> Response:
    """Refuse a browser with a page, and any other client with JSON."""
    status = error.http_status
    if not wants_page(request):
        return JSONResponse({"error": {"code": error.code, "message": message_of(error)}}, status)
    template = "sign_in.html" if status == 401 else "error.html"
    return page(request, template, status, error=error, place=request.state.place)
