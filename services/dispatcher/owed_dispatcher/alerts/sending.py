"""Taking a message to a receiver through Apprise, which blocks, and whose words may quote a URL."""

import asyncio
import logging
import re
from collections.abc import Callable
from functools import partial
from threading import Lock
from typing import TYPE_CHECKING

from owed.threads import in_thread
from owed_ledger.reading.outbox import Message

if TYPE_CHECKING:
    from apprise import Apprise

_PATIENCE_SECONDS = 60
_NO_ANSWER = f"it did not answer in {_PATIENCE_SECONDS} seconds"
_BAD_URL = "its URL is not one that Apprise understands"
_TYPES = {"alert": "failure", "notice": "success", "test": "info"}
_loading = Lock()
"""Apprise finds its plugins on first use."""

for _library in ("apprise", "urllib3"):
    logging.getLogger(_library).addHandler(logging.NullHandler())
    logging.getLogger(_library).propagate = False


class Sender:
    """Of one receiver. Each method returns its fault, in words that hold nothing of the URL, or None."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._busy = False

    async def check(self) -> str | None:
        return await self._apart(lambda: None if self._load() else _BAD_URL)

    async def send(self, message: Message) -> str | None:
        return await self._apart(partial(self._send, message))

    async def _apart(self, work: Callable[[], str | None]) -> str | None:
        """On a thread that no shutdown waits for. One that hangs is not joined by a second."""
        if self._busy:
            return "it is still busy with an earlier try"

        def run() -> str | None:
            try:
                return work()
            except Exception as error:
                return f"Apprise raised {type(error).__name__}"
            finally:
                self._busy = False

        self._busy = True
        try:
            return await asyncio.wait_for(in_thread(run, "owed-alert"), _PATIENCE_SECONDS)
        except TimeoutError:
            return _NO_ANSWER

    def _load(self) -> "Apprise":
        with _loading:
            from apprise import Apprise, AppriseAsset

            # With a time limit of its own it would send from a shared pool of threads, which a shutdown
            # waits for. And `:name:` in a user's text is no emoji.
            asset = AppriseAsset(
                app_id="Owed", app_desc="Owed", async_mode=False, service_timeout=0, interpret_emojis=False
            )
            apprise = Apprise(asset=asset)
            return apprise if apprise.add(self._url) else Apprise()

    def _send(self, message: Message) -> str | None:
        if not (apprise := self._load()):
            return _BAD_URL
        result = apprise.notify(message.body, message.title, _TYPES[message.kind], body_format="text")
        if result:
            return None
        status = re.search(r"error=(\d{3})\b", " ".join(entry.message for entry in result.logs()))
        return f"it answered HTTP {status[1]}" if status else "it cannot be reached, or refused the message"
