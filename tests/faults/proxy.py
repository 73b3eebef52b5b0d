"""A loopback proxy in front of one of the site's own servers, with the faults of a bad network."""

import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit

from owed_infra.ports import LOOPBACK, free_port


class Proxy:
    """`url` leads where the given one does."""

    def __init__(self, url):
        port = free_port()
        self._target = LOOPBACK, urlsplit(url).port
        self._listener = socket.create_server((LOOPBACK, port))
        self.url = url.replace(f":{self._target[1]}/", f":{port}/")
        self._ends = set()
        self._deaf = set()
        self._state = "open"
        self.lose_reply_to = None
        """The next request with these bytes reaches the server, but its connection ends before the reply."""
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        """Close every connection, and each new one."""
        self._state = "cut"
        _drop(*self._ends.copy())

    def silence(self):
        """Let nothing through, and close nothing. The connections of this time never work again."""
        self._state = "silent"
        self._deaf |= self._ends.copy()

    def mend(self):
        self._state = "open"

    def close(self):
        self.cut()
        _drop(self._listener, *self._deaf)

    def _accept(self):
        with suppress(OSError):
            while True:
                self._join(self._listener.accept()[0])

    def _join(self, near):
        if self._state == "silent":
            self._deaf.add(near)
            return
        far = socket.socket()
        if self._state == "cut" or far.connect_ex(self._target):
            _drop(near, far)
            return
        self._ends |= {near, far}
        doomed = threading.Event()
        for way in ((near, far, doomed, True), (far, near, doomed, False)):
            threading.Thread(target=self._carry, args=way, daemon=True).start()

    def _carry(self, source, sink, doomed, asking):
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(2**16):
                if asking and (marker := self.lose_reply_to) and marker in data:
                    self.lose_reply_to = None
                    doomed.set()
                if not asking and doomed.is_set():
                    break
                if source not in self._deaf:
                    sink.sendall(data)
        for end in (source,) if source in self._deaf else (source, sink):
            self._ends.discard(end)
            _drop(end)


def _drop(*ends):
    for end in ends:
        with suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)
        end.close()
