"""Signing a browser in and out."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from rightful.core.errors import BadInput
from rightful.web.access import SESSION_SECONDS, Anyone, cookie_name
from rightful.web.middleware import SIGN_IN

router = APIRouter(include_in_schema=False)


@router.get(SIGN_IN)
async def by_link(request: Request, code: str = "") -> Response:
    return await _signed_in(request, "", code, "That link has been used, or is from an earlier start.")


@router.post(SIGN_IN)
async def by_form(request: Request, token: Annotated[str, Form()] = "") -> Response:
    return await _signed_in(request, token, "", "That is not a valid token of a reader, an approver or an admin.")


async def _signed_in(request: Request, token: str, code: str, otherwise: str) -> Response:
    session = await request.app.state.access.sign_in(token, code)
    if session is None:
        raise BadInput("not-signed-in" if token or code else "unauthenticated", otherwise)
    response, secure = RedirectResponse("/", 303), request.url.scheme == "https"
    response.set_cookie(cookie_name(request), session, SESSION_SECONDS, secure=secure, httponly=True, samesite="strict")
    return response


@router.post("/sign-out")
async def sign_out(request: Request, caller: Anyone) -> Response:
    request.app.state.access.sign_out(request)
    return RedirectResponse("/", 303)
