"""The console's node: a web server in a thread, beside the spinning one."""

import asyncio
import socket
import threading

from aiohttp import web

from lego_sorter.cell.errors import BadInput
from lego_sorter.console.access import Access, load_secret
from lego_sorter.console.server import make_app
from lego_sorter.ros.client.console_client import ConsoleClient

FIRST_PORT, PORTS_TRIED = 8765, 50


class Console(ConsoleClient):
    def __init__(self, host: str = "127.0.0.1", port: int = 0) -> None:
        super().__init__("console")
        host = self.setting("host", host, "The address to listen on; 0.0.0.0 lets other hosts in")
        port = self.setting("port", port, f"0 is {FIRST_PORT}, or the next that is free")
        access, listener = Access(host, load_secret()), _listen(host, port)
        self._loop = asyncio.new_event_loop()
        # An access log would hold the secret.
        self._runner = web.AppRunner(make_app(self, access), access_log=None)
        self._loop.run_until_complete(self._runner.setup())
        self._loop.run_until_complete(web.SockSite(self._runner, listener).start())
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        print(f"The console is at {access.address(listener.getsockname()[1])}", flush=True)

    def wind_down(self, why: str) -> None:
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop)


def _listen(host: str, port: int) -> socket.socket:
    if not 0 <= port < 2**16:
        raise BadInput(f"port: {port} should be 1 to 65535")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for each in [port] if port else range(FIRST_PORT, FIRST_PORT + PORTS_TRIED):
        try:
            return socket.create_server((host, each), family=family)
        except (OSError, TypeError) as error:
            problem = str(error).split(" (while")[0]
    raise BadInput(f"cannot listen on {host}:{port or FIRST_PORT}: {problem}; choose another")


NODE = Console
