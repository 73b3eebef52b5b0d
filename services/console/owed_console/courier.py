"""Takes commands to the ledger over RabbitMQ, and brings back its answers."""

import asyncio
import hashlib
import secrets
import time
from dataclasses import dataclass, field
from datetime import timedelta
from typing import NoReturn

from aio_pika import IncomingMessage

from owed.api import check_size
from owed.broker import topology
from owed.broker.link import Link
from owed.clock import Clock
from owed.commands import ApplyJobs, Command
from owed.envelope import Answer, Envelope
from owed.errors import Unavailable
from owed.instants import format_instant
from owed.results import Result
from owed.running import first_of, keep_running

PATIENCE_SECONDS = 20.0
"""How long a command may wait for a ledger that is there. It expires then."""
GRACE_SECONDS = 3.0
"""How long the broker or the ledger may be away before the caller is told: enough to reconnect."""
_REPEAT_SECONDS = 2.0
_JOBS_PER_SECOND = 3_000
"""A slow ledger's pace through an apply, which earns a large one more time."""
_MOST_ERRANDS = 1_000


@dataclass(eq=False)
class _Errand:
    envelope: Envelope
    command_json: bytes
    """Written once: for a large apply, that is much of the console's work."""
    extra_seconds: float
    sent: bool = False
    """Whether the ledger can have seen it."""
    answers: asyncio.Queue[Result] = field(default_factory=lambda: asyncio.Queue(1))


class Courier:
    def __init__(self, broker_url: str, clock: Clock) -> None:
        self._broker_url = broker_url
        self._clock = clock
        self._link: Link | None = None
        self._instance = secrets.token_hex(8)
        self._errands: set[_Errand] = set()

    async def run(self) -> NoReturn:
        await keep_running("console", lambda: Link(self._broker_url, "console").run(self._take_answers))

    @property
    def connected(self) -> bool:
        return self._link is not None

    async def reach_ledger(self) -> Link:
        """The link, provided that a ledger is taking commands at its far end."""
        if (link := self._link) is None:
            raise Unavailable("the console cannot reach RabbitMQ")
        _, ledgers = await first_of(link.declare_queue(topology.COMMANDS))
        if not ledgers:
            raise Unavailable("the ledger is not running (`owed serve` starts it)")
        return link

    async def ask(self, command: Command, *, workspace: str, actor: str, key: str) -> Result:
        """The ledger's answer, or an `Unavailable` that says whether anything may have changed.

        The same command under the same key is applied once.
        """
        if len(self._errands) >= _MOST_ERRANDS:
            raise Unavailable("too many commands are waiting for the ledger. Nothing was changed")
        extra_seconds = min(len(command.jobs) / _JOBS_PER_SECOND, 40) if isinstance(command, ApplyJobs) else 0
        typed = command.model_copy(update={"type": command.type})  # Only what is set gets sent.
        command_json = typed.model_dump_json(exclude_unset=True).encode()
        envelope = Envelope(
            id=hashlib.sha256(f"{workspace} {key}\n".encode() + command_json).hexdigest()[:40],
            expires=self._clock.now() + timedelta(seconds=PATIENCE_SECONDS + extra_seconds),
            workspace=workspace,
            actor=actor,
            reply_to=self._instance,
            command=command,
        )
        errand = _Errand(envelope, command_json, extra_seconds)
        self._errands.add(errand)
        try:
            async with asyncio.timeout(PATIENCE_SECONDS + extra_seconds):
                return await first_of(errand.answers.get(), self._keep_sending(errand))
        except (Unavailable, TimeoutError) as fault:
            raise Unavailable(
                f"{str(fault) or 'the ledger did not answer in time'}. {_fate(errand)}"
            ) from None
        finally:
            self._errands.remove(errand)

    async def _keep_sending(self, errand: _Errand) -> NoReturn:
        give_up_at = time.monotonic() + GRACE_SECONDS
        while True:
            try:
                await first_of(self._send(errand))
            except Unavailable:
                if time.monotonic() >= give_up_at:
                    raise
                await asyncio.sleep(0.1)
            else:
                await asyncio.sleep(_REPEAT_SECONDS + errand.extra_seconds)
                give_up_at = time.monotonic() + GRACE_SECONDS

    async def _send(self, errand: _Errand) -> None:
        link = await self.reach_ledger()
        errand.envelope.reply_to = self._instance
        heading = errand.envelope.model_dump_json(exclude={"command"}).encode()
        body = check_size(b'%b,"command":%b}' % (heading.removesuffix(b"}"), errand.command_json))
        left = errand.envelope.expires - self._clock.now()
        errand.sent = True
        await link.publish(body, topology.COMMANDS.name, ttl_seconds=left.total_seconds())

    async def _take_answers(self, link: Link) -> None:
        async def take(delivery: IncomingMessage) -> None:
            answer = Answer.model_validate_json(delivery.body)
            for errand in self._errands:
                if errand.envelope.id == answer.id and errand.answers.empty():
                    errand.answers.put_nowait(answer.result)
            await link.acknowledge(delivery)

        # A new name for each link: the broker may not have noticed yet that the last one is dead.
        self._instance = secrets.token_hex(8)
        await link.consume(
            topology.private_queue(topology.console_replies(self._instance)), take, prefetch=100
        )
        self._link = link
        try:
            await asyncio.Future()
        finally:
            self._link = None


def _fate(errand: _Errand) -> str:
    if not errand.sent:
        return "Nothing was changed"
    expires = format_instant(errand.envelope.expires.replace(microsecond=0) + timedelta(seconds=1))
    return (
        f"The command may have been applied, or may still be (it expires at {expires}):"
        " check before you repeat it"
    )
