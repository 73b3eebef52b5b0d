"""The outside world: an HTTP provider on loopback that can fail, and that keeps its own record."""

import json
import threading
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Literal, Self

from owed.clock import Clock
from owed.states import Stage

Fault = Literal["maintenance", "lost_reply"]

SEARCH_LAG = timedelta(hours=1)
"""For this long after a lost reply, a search for that delivery gets no answer."""

_STAGES: dict[str, Stage] = {"site": "visible", "newsletter": "accepted"}
"""The provider serves the site itself. Of a newsletter it knows only that it took it."""
_STOP_SECONDS = 0.05


@dataclass(frozen=True)
class Delivery:
    reference: str
    stage: Stage
    channel: str
    key: str
    day: str
    content: str
    delayed: bool


class Provider:
    """`POST /CHANNEL` delivers, `GET /KEY` searches, and `GET /` lists the record.

    It takes the same key any number of times, so an effect that was repeated shows in `deliveries`.
    """

    def __init__(self, clock: Clock) -> None:
        self.deliveries: list[Delivery] = []
        self.faults: dict[str, Fault] = {}
        """By channel: what goes wrong with its next request."""
        self._clock = clock
        self._searchable_from: dict[str, datetime] = {}
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), lambda *request: _Request(self, *request))
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(_STOP_SECONDS,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def delivered(self, channel: str, day: str) -> list[Delivery]:
        return [each for each in self.deliveries if (each.channel, each.day) == (channel, day)]

    def take(self, channel: str, request: dict[str, Any]) -> tuple[HTTPStatus, list[Delivery]] | None:
        """None when the reply is lost."""
        with self._lock:
            if (fault := self.faults.pop(channel, None)) == "maintenance":
                return HTTPStatus.SERVICE_UNAVAILABLE, []
            delivery = Delivery(f"{channel}-{len(self.deliveries) + 1}", _STAGES[channel], channel, **request)
            self.deliveries.append(delivery)
            if fault == "lost_reply":
                self._searchable_from[delivery.key] = self._clock.now() + SEARCH_LAG
                return None
            return HTTPStatus.CREATED, [delivery]

    def search(self, key: str) -> tuple[HTTPStatus, list[Delivery]]:
        if key in self._searchable_from and self._clock.now() < self._searchable_from[key]:
            return HTTPStatus.SERVICE_UNAVAILABLE, []
        return HTTPStatus.OK, [each for each in self.deliveries if key in ("", each.key)]


class _Request(BaseHTTPRequestHandler):
    def __init__(self, provider: Provider, *request: Any) -> None:
        self._provider = provider
        super().__init__(*request)

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if answer := self._provider.take(self.path[1:], request):
            self._answer(*answer)

    def do_GET(self) -> None:
        self._answer(*self._provider.search(self.path[1:]))

    def _answer(self, status: HTTPStatus, deliveries: list[Delivery]) -> None:
        """One JSON object a line."""
        self.send_response(status)
        self.send_header("Content-Type", "text/plain")
        self.end_headers()
        self.wfile.write("".join(f"{json.dumps(asdict(each))}\n" for each in deliveries).encode())

    def log_message(self, *_: object, **__: object) -> None:
        """Requests would otherwise be printed among the demo's instructions."""
