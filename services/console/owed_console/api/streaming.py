"""A long task as JSON lines. It runs only for as long as somebody is listening."""

import asyncio
import logging
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from fastapi import Response
from pydantic import BaseModel
from starlette.types import Receive, Scope, Send

from owed.api import Line
from owed.errors import OwedError
from owed.running import first_of
from owed.views import Progress
from owed_console.api.errors import problem_of

log = logging.getLogger("owed")


class LinesResponse(Response):
    """Sends each step of a blocking generator once it has its turn, and closes it if the caller leaves."""

    media_type = "application/x-ndjson"

    def __init__(self, steps: Iterator[BaseModel], turn: asyncio.Lock, status_code: int = 200) -> None:
        super().__init__(status_code=status_code, headers={"X-Accel-Buffering": "no"})
        del self.headers["content-length"]
        self._lines = _lines(steps)
        self._turn = turn

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await first_of(self._stream(send), _until_disconnected(receive))

    async def _stream(self, send: Send) -> None:
        async with self._turn:
            thread = ThreadPoolExecutor(1, "owed-long-task")
            try:
                await send(
                    {"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers}
                )
                while line := await asyncio.wrap_future(thread.submit(next, self._lines, b"")):
                    await send({"type": "http.response.body", "body": line, "more_body": True})
            finally:
                closed = thread.submit(self._lines.close)  # After the step that may be running there.
                thread.shutdown(wait=False)
                await asyncio.shield(asyncio.wrap_future(closed))
        await send({"type": "http.response.body", "body": b""})


def _lines(steps: Iterator[BaseModel]) -> Generator[bytes]:
    try:
        for step in steps:
            yield _encoded(Line(progress=step) if isinstance(step, Progress) else Line(report=step))
    except Exception as error:
        if not isinstance(error, OwedError):
            log.exception("console: a long task failed")
        yield _encoded(Line(error=problem_of(error)))
    finally:
        if isinstance(steps, Generator):
            steps.close()


def _encoded(line: Line[Any]) -> bytes:
    return line.model_dump_json(include=line.model_fields_set).encode() + b"\n"


async def _until_disconnected(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
