"""The console's routes. All lie under the secret, so that a page's relative links carry it."""

import asyncio
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from aiohttp import web

from lego_sorter.cell.errors import BadInput, Fault
from lego_sorter.cell.files import validated
from lego_sorter.console.access import Access, add_headers
from lego_sorter.console.commands import COMMANDS
from lego_sorter.console.feed import Feed
from lego_sorter.ros.client.console_client import ConsoleClient
from lego_sorter.sim.scenes.scene import load_scene, named_scenes

Value = TypeVar("Value")

STATIC = Path(__file__).with_name("static")
STALE = 2.0  # seconds from the last tick that a page heard, after which its click is not obeyed
MAX_BODY = 20_000  # bytes
KEPT = {"Cache-Control": "private, max-age=86400"}  # a picture's address changes when it does
SANDBOX = {"Content-Security-Policy": "sandbox"}


def make_app(cell: ConsoleClient, access: Access) -> web.Application:
    scenes = [name for name in named_scenes() if load_scene(name).pieces]
    feed = Feed(cell, {"namespace": cell.get_namespace(), "scenes": scenes})
    routes = _Routes(cell, feed)
    app = web.Application(middlewares=[access.guard], client_max_size=MAX_BODY)
    app.add_routes(
        [
            web.get("/{secret}", routes.add_slash),
            web.get("/{secret}/", routes.file),
            web.get(r"/{secret}/static/{name:\w+\.\w+}", routes.file),
            web.get("/{secret}/feed", feed.serve),
            web.get(r"/{secret}/look.jpg", routes.picture),
            web.get(r"/{secret}/live.jpg", routes.live_picture),
            web.get(r"/{secret}/objects/{id:\d{1,9}}.jpg", routes.picture),
            web.get(r"/{secret}/runs/{id:\d{1,9}}", routes.run_page),
            web.post("/{secret}/stop", routes.stop),
            web.post("/{secret}/{command}", routes.command),
        ]
    )
    app.cleanup_ctx.append(feed.running)
    app.on_shutdown.append(feed.close)
    app.on_response_prepare.append(add_headers)
    return app


class _Routes:
    def __init__(self, cell: ConsoleClient, feed: Feed) -> None:
        self._cell, self._feed = cell, feed

    async def add_slash(self, request: web.Request) -> web.Response:
        raise web.HTTPFound(f"{request.path}/")

    async def file(self, request: web.Request) -> web.FileResponse:
        file = STATIC / request.match_info.get("name", "index.html")
        if not file.is_file():
            raise web.HTTPNotFound
        return web.FileResponse(file)

    async def picture(self, request: web.Request) -> web.Response:
        jpeg = await _asked(lambda: self._cell.picture(int(request.match_info.get("id", -1))))
        if not jpeg:
            raise web.HTTPNotFound
        return web.Response(body=jpeg, content_type="image/jpeg", headers=KEPT)

    async def live_picture(self, _: web.Request) -> web.Response:
        jpeg = await _asked(self._cell.live_picture)
        return web.Response(status=200 if jpeg else 204, body=jpeg, content_type="image/jpeg")

    async def run_page(self, request: web.Request) -> web.Response:
        html = await _asked(lambda: self._cell.run_page(int(request.match_info["id"])))
        if not html:
            raise web.HTTPNotFound(text="This run has no page. `lego-sorter replay` writes one.")
        return web.Response(text=html, content_type="text/html", headers=SANDBOX)

    async def stop(self, _: web.Request) -> web.Response:
        """Sent before anything else is done, and however late it comes."""
        reply = self._cell.stop_now()
        self._feed.refresh_soon()
        return web.Response(text=await _asked(lambda: self._cell.confirm_stop(reply)))

    async def command(self, request: web.Request) -> web.Response:
        name = request.match_info["command"]
        if name not in COMMANDS:
            raise web.HTTPNotFound(text=f"the commands are stop, {', '.join(COMMANDS)}")
        try:
            command = validated(COMMANDS[name], await request.json(), name)
        except (ValueError, RecursionError) as error:
            raise web.HTTPBadRequest(text=str(error)) from None

        def run() -> str:
            if not 0 <= time.monotonic() - command.tick < STALE:
                raise Fault("that click came too late to be obeyed; click again")
            return command.run(self._cell)

        try:
            return web.Response(text=await _asked(run))
        finally:
            self._feed.refresh_soon()


async def _asked(call: Callable[[], Value]) -> Value:
    """The result of a call that blocks, or its refusal as an HTTP error."""
    try:
        return await asyncio.to_thread(call)
    except BadInput as error:
        raise web.HTTPBadRequest(text=str(error)) from None
    except Fault as fault:
        raise web.HTTPConflict(text=str(fault)) from None
