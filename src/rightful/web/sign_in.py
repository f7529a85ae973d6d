"""The routes that sign a browser in and out. `access.py` remembers who is signed in."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from rightful.core.errors import BadInput
from rightful.web.access import SIGN_IN_SECONDS, Access, Anyone, cookie_name
from rightful.web.middleware import SIGN_IN
from rightful.web.places import checked_place

router = APIRouter(include_in_schema=False)
_Field = Annotated[str, Form()]


@router.get(SIGN_IN)
async def sign_in_by_link(request: Request, code: str = "") -> Response:
    """Sign in with the one-time link that the server printed as it started."""
    return await _sign_in(request, code=code, refusal="That link has been used, or is from an earlier start.")


@router.post(SIGN_IN)
async def sign_in_by_form(request: Request, token: _Field = "", page: _Field = "/", reason: _Field = "") -> Response:
    """Sign in with a token that was pasted into the form. The form also says where the visitor was."""
    request.state.place = checked_place(page, reason)
    refusal = "That is not a valid token of a reader, an approver or an admin."
    return await _sign_in(request, token=token, refusal=refusal)


async def _sign_in(request: Request, *, token: str = "", code: str = "", refusal: str) -> Response:
    """Set the cookie, and send the browser back to where it was."""
    access: Access = request.app.state.access
    key = await access.sign_in(token=token, code=code, came_from=request.state.place)
    if key is None:
        # The form shows the refusal only to somebody who tried something.
        error_code = "not-signed-in" if token or code else "unauthenticated"
        raise BadInput(error_code, refusal)
    response = RedirectResponse(request.state.place.page, 303)
    response.set_cookie(
        cookie_name(request),
        key,
        max_age=SIGN_IN_SECONDS,
        secure=request.url.scheme == "https",
        httponly=True,
        # A link from another site then carries the cookie, and a form or a script from there does not.
        samesite="lax",
    )
    return response


@router.post("/sign-out")
async def sign_out(request: Request, caller: Anyone) -> Response:
    """End this browser's sign-in."""
    access: Access = request.app.state.access
    access.sign_out(request)
    return RedirectResponse("/", 303)
