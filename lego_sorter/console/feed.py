"""Send every open page the cell's status. With no page open, the cell is asked nothing."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from aiohttp import web

from lego_sorter.cell.errors import Fault
from lego_sorter.ros.client.console_client import ConsoleClient

PERIOD = 0.4  # seconds between two questions to the planner
AFTER_A_CLICK = 0.12  # seconds: a command's effect has then passed the clusterer


class Feed:
    def __init__(self, cell: ConsoleClient, constants: dict[str, Any]) -> None:
        self._cell, self._constants = cell, constants
        self._pages: dict[web.WebSocketResponse, str] = {}  # each with the state that it has
        self._state = ""
        self._wake = asyncio.Event()

    async def serve(self, request: web.Request) -> web.WebSocketResponse:
        page = web.WebSocketResponse(heartbeat=5, max_msg_size=1024)
        await page.prepare(request)
        self._pages[page] = ""
        self._wake.set()
        try:
            while not page.closed:
                # A tick goes out even if the planner is slow to answer: the page times the link.
                with suppress(asyncio.TimeoutError):
                    await page.receive(timeout=PERIOD)
                await self._tell(page)
        finally:
            del self._pages[page]
        return page

    def refresh_soon(self) -> None:
        asyncio.get_running_loop().call_later(AFTER_A_CLICK, self._wake.set)

    async def running(self, _: web.Application) -> AsyncIterator[None]:
        asking = asyncio.create_task(self._ask_on())
        yield
        asking.cancel()

    async def close(self, _: web.Application) -> None:
        await asyncio.gather(*(page.close() for page in self._pages))

    async def _ask(self) -> None:
        status, lost = None, ""
        try:
            status = await asyncio.to_thread(self._cell.status)
        except Fault as fault:
            lost = str(fault)
        state = {"status": status, "lost": lost, "trouble": self._cell.trouble()}
        self._state = json.dumps(state | self._constants)
        await asyncio.gather(*map(self._tell, list(self._pages)))

    async def _ask_on(self) -> None:
        while True:
            with suppress(asyncio.TimeoutError):
                await asyncio.wait_for(self._wake.wait(), PERIOD)
            self._wake.clear()
            if self._pages:
                await self._ask()
            else:
                self._state = ""

    async def _tell(self, page: web.WebSocketResponse) -> None:
        state = self._state if self._state not in ("", self._pages.get(page)) else "null"
        if page in self._pages and not page.closed:
            self._pages[page] = self._state
            with suppress(ConnectionError, asyncio.TimeoutError):
                message = f'{{"tick": {time.monotonic()}, "state": {state}}}'
                await asyncio.wait_for(page.send_str(message), PERIOD)
