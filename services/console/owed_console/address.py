"""Where the console listens."""

import socket
from contextlib import suppress
from urllib.parse import urlsplit

from owed.api import is_loopback
from owed.errors import Invalid, Unavailable
from owed.settings import Settings

Address = tuple[str, int]

_LOOPBACK = "127.0.0.1"
_LOOPBACK_OF_ANY = {"0.0.0.0": _LOOPBACK, "::": "::1"}


def open_listener(settings: Settings, remembered_url: str | None) -> socket.socket:
    """OWED_LISTEN, else a loopback OWED_URL, else the remembered port if it is free, else any free one."""
    if stated := _read_listen(settings.listen) if settings.listen else _loopback_address(settings.url):
        try:
            return _listen(stated)
        except OSError as error:
            raise Unavailable(
                f"the console cannot listen on {stated[0]}, port {stated[1]} ({error.strerror}):"
                " stop what is there, or set OWED_LISTEN to another HOST:PORT"
            ) from None
    if remembered := _loopback_address(remembered_url):
        with suppress(OSError):
            return _listen(remembered)
    return _listen((_LOOPBACK, 0))


def local_url(listener: socket.socket, stated_url: str | None) -> str:
    """How this host reaches the listener: as OWED_URL spells it, if that leads there."""
    host, port = listener.getsockname()[:2]
    host = _LOOPBACK_OF_ANY.get(host, host)
    if stated_url and _loopback_address(stated_url) == (host, port):
        return stated_url.rstrip("/")
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _listen(address: Address) -> socket.socket:
    listener = socket.create_server(address, family=socket.AF_INET6 if ":" in address[0] else socket.AF_INET)
    # Connections inherit this. Without it, each small answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _read_listen(text: str) -> Address:
    with suppress(ValueError):
        parts = urlsplit(f"//{text.strip()}")
        if parts.hostname and parts.port is not None and parts.netloc == text.strip():
            return parts.hostname, parts.port
    raise Invalid("OWED_LISTEN must read HOST:PORT, as in 127.0.0.1:8080, 0.0.0.0:8080 or [::1]:8080")


def _loopback_address(url: str | None) -> Address | None:
    with suppress(ValueError):
        parts = urlsplit(url or "")
        if parts.scheme == "http" and parts.hostname and is_loopback(parts.hostname):
            return (_LOOPBACK if "localhost" in parts.hostname else parts.hostname), parts.port or 80
    return None
