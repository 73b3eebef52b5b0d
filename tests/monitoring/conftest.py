"""Webhooks on loopback, and the services with receivers that point at them."""

import json
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.system import System

SECRET = "s3cr3t-path"


class Webhook:
    """Answers with `status`, once `open` is set. `taken` holds the bodies that got a 200."""

    def __init__(self):
        self.status, self.open, self.calls, self.taken = 200, threading.Event(), 0, []
        self.open.set()
        hook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status = hook.status
                hook.calls += 1
                hook.open.wait(60)
                if status == 200:
                    hook.taken.append(json.loads(body or "{}"))
                self.send_response(status)
                self.end_headers()

            do_GET = do_POST

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self._server.server_port}/{SECRET}"
        self.url = f"json://{self.address}?rto=60"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def titles(self):
        return [message["title"] for message in self.taken]

    def close(self):
        self.open.set()
        self._server.shutdown()
        self._server.server_close()


@pytest.fixture
def webhook(monkeypatch):
    """Makes webhooks."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ExitStack() as stack:

        def make():
            stack.callback((hook := Webhook()).close)
            return hook

        yield make


@pytest.fixture
def watched(settings, webhook):
    """Starts a system whose settings have these `OWED_RECEIVER_*` variables."""
    with ExitStack() as stack:

        def start(heartbeat_url=None, **receivers):
            changed = settings.model_copy(update={"receivers": receivers, "heartbeat_url": heartbeat_url})
            return stack.enter_context(System(changed))

        yield start


def in_time(system, condition, *, seconds=7):
    """Let the clock run until the condition holds."""
    return system.until(lambda: condition() or system.advance(seconds=seconds))


def query(system, statement):
    with system.reader.connection() as connection:
        return connection.execute(statement).fetchall()
