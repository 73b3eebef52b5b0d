"""Free ports on loopback."""

import secrets
import socket
from collections.abc import Collection

from owed.errors import Unavailable

LOOPBACK = "127.0.0.1"
# Below the range that systems hand to outgoing connections, which could take a stopped server's port.
PORTS = range(16_000, 32_000)
TRIES = 200


def is_free(port: int) -> bool:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError:
        return False
    return True


def free_port(*, avoiding: Collection[int] = ()) -> int:
    for _ in range(TRIES):
        port = secrets.choice(PORTS)
        if port not in avoiding and is_free(port):
            return port
    raise Unavailable(f"Cannot listen on any port of {LOOPBACK} from {PORTS.start} to {PORTS.stop - 1}")


def accepts(port: int) -> bool:
    try:
        socket.create_connection((LOOPBACK, port), timeout=5).close()
    except OSError:
        return False
    return True
