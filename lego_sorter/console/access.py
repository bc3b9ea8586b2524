"""Who may use the console. It can move a real arm, so every request passes through here."""

import secrets
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from urllib.parse import urlsplit

from aiohttp import web

from lego_sorter.cell.errors import BadInput
from lego_sorter.ros.names import home

LOOPBACK = ("127.0.0.1", "localhost", "::1")
EVERYWHERE = ("0.0.0.0", "::")
SECRET_BYTES = 24
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'"
    ),
    "Referrer-Policy": "no-referrer",  # the address holds the secret
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def load_secret() -> str:
    """The same at every start, so that an open page and a bookmark find the console again."""
    file = home() / "console-secret"
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch(0o600)
        secret = file.read_text(errors="replace").strip()
        if len(secret) < SECRET_BYTES or not (secret.isascii() and secret.isalnum()):
            file.chmod(0o600)
            file.write_text(secret := secrets.token_hex(SECRET_BYTES))
    except OSError as error:
        raise BadInput(
            f"cannot keep the secret in {file}: {error.strerror}; set ROS_HOME"
        ) from None
    return secret


class Access:
    def __init__(self, host: str, secret: str) -> None:
        self._host, self._secret = host, secret
        self._names = {*LOOPBACK, host.lower()} - {*EVERYWHERE}
        if host not in LOOPBACK:
            name = socket.gethostname().lower()
            self._names |= {name, f"{name}.local"}

    def address(self, port: int) -> str:
        host = socket.gethostname() if self._host in EVERYWHERE else self._host
        return f"http://{f'[{host}]' if ':' in host else host}:{port}/{self._secret}/"

    @web.middleware
    async def guard(
        self, request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
    ) -> web.StreamResponse:
        if not self._is_own_name(request):
            raise web.HTTPForbidden(text="This console does not answer to that host name.")
        if request.headers.get("Origin") not in (None, f"http://{request.host}"):
            raise web.HTTPForbidden(text="This console takes no requests from other pages.")
        given = request.path.split("/")[1].encode(errors="replace")
        if not secrets.compare_digest(given, self._secret.encode()):
            raise web.HTTPForbidden(text="Open the whole address that the console printed.")
        return await handler(request)

    def _is_own_name(self, request: web.Request) -> bool:
        """Any other name may be a stranger's, made to point at this host."""
        reached = request.transport and request.transport.get_extra_info("sockname")
        with suppress(ValueError):
            name = urlsplit(f"//{request.headers.get('Host', '')}").hostname
            return name is not None and name in {*self._names, reached and reached[0]}
        return False


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)
