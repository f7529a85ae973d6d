"""The routes that keep open pages live: their scripts, and the pulse for which those ask.

A page asks once a second and holds no connection. So a proxy has nothing to buffer, and tabs do not use up the six
connections that a browser gives to a host. To be refreshed, an element needs an `id` and the attribute `data-live`.
Give each of its rows or cards an `id` too, by which it is recognised when others come and go.
"""

from pathlib import Path
from typing import Literal

from fastapi import APIRouter, Response

from rightful.web.access import Reader
from rightful.web.browsing.pulse import Pulse
from rightful.web.service import Served

router = APIRouter(include_in_schema=False)
_SCRIPTS = {path.name: path.read_bytes() for path in (Path(__file__).parent / "scripts").glob("*.js")}


@router.get("/live")
async def show_pulse(_: Reader, service: Served) -> Pulse:
    """Give the store's pulse. Asking for it does not make a sign-in last longer."""
    return await service.pulse()


@router.get("/live/{name}")
async def send_script(name: Literal["live.js", "regions.js", "editor.js"], _: Reader) -> Response:
    """Send one of the scripts."""
    return Response(_SCRIPTS[name], media_type="text/javascript")
