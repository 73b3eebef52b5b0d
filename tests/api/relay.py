"""A loopback relay in front of a test's own server, so that the test can cut the way to it."""

import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit


class Relay:
    """`url` leads where the given one does. While `cut`, every connection is dropped."""

    def __init__(self, url):
        parts = urlsplit(url)
        self._target = parts.hostname, parts.port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._ends = []
        self._open = True
        self.answers_to_lose = 0
        self.url = url.replace(f":{parts.port}", f":{self._listener.getsockname()[1]}")

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.cut()
        _drop(self._listener)

    def cut(self):
        self._open = False
        _drop(*self._ends)

    def mend(self):
        self._open = True

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                if not self._open:
                    _drop(near)
                    continue
                far = socket.create_connection(self._target)
                self._ends += [near, far]
                for way in ((near, far, False), (far, near, True)):
                    threading.Thread(target=self._carry, args=way, daemon=True).start()

    def _carry(self, source, sink, answering):
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(2**16):
                if answering and self.answers_to_lose:
                    self.answers_to_lose -= 1
                    break
                sink.sendall(data)
        _drop(source, sink)


def _drop(*ends):
    for end in ends:
        with suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)
        end.close()
