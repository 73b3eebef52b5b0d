"""An agent's traffic over one link: offers and replies in, everything else out."""

import logging
import secrets
import socket
import time
from functools import partial
from typing import TypeVar

from aio_pika import IncomingMessage
from faststream.rabbit.subscriber import RabbitSubscriber
from pydantic import ValidationError

from owed.agent.attempts import Attempts
from owed.agent.claims import GATHER_SECONDS
from owed.agent.offers import DEADLINE_CLASSES, KEEP_SECONDS, Offers
from owed.agent.packing import remark
from owed.broker.link import Link
from owed.broker.topology import FROM_AGENTS, agent_key, agent_replies, offers_queue, private_queue
from owed.protocol import AGENT_CODEC, OFFER_CODEC, REPLY_CODEC, AgentMessage, Codec, DeadlineClass, Presence
from owed.running import nap

T = TypeVar("T")
log = logging.getLogger("owed.agent")

PRESENCE_SECONDS = 5.0
_MESSAGE_TTL_SECONDS = 10.0
_MOST_OFFERS_HELD = 16
_MOST_REPLIES_HELD = 64


class Session:
    def __init__(self, link: Link, workspace: str, agent: str, attempts: Attempts, *, claiming: bool) -> None:
        self.claiming = claiming
        """Set to False to claim nothing more."""
        self._link = link
        self._workspace, self._agent = workspace, agent
        self._attempts, self._claims = attempts, attempts.claims
        self._instance = secrets.token_hex(8)
        self._host = remark(socket.gethostname()) or ""
        self._offers: Offers[IncomingMessage] = Offers(self._claims)
        self._subscribers: list[RabbitSubscriber] = []
        self._paused = False
        self._presence: Presence | None = None
        self._presence_at = 0.0
        self._over = False

    async def run(self) -> None:
        """Returns when the agent is leaving, or needs a new link."""
        self._claims.relink()
        replies = private_queue(agent_replies(self._workspace, self._agent, self._instance))
        await self._link.consume(replies, self._on_reply, prefetch=_MOST_REPLIES_HELD)
        prefetch = min(self._claims.concurrency + 1, _MOST_OFFERS_HELD)
        for kind in DEADLINE_CLASSES if self.claiming else ():
            queue, on_offer = offers_queue(self._workspace, self._agent, kind), partial(self._on_offer, kind)
            self._subscribers.append(await self._link.consume(queue, on_offer, prefetch=prefetch))
        while not self._over:
            await self._speak()
            await self._tend_offers()
            gathering = self._claims.gathering(time.monotonic())
            await nap(self._attempts.news, GATHER_SECONDS if gathering else KEEP_SECONDS / 2)
        await self._publish(AgentMessage(self._instance, self._describe(leaving=True)))

    def end(self) -> None:
        self._over = True
        self._attempts.news.set()

    async def _on_offer(self, kind: DeadlineClass, delivery: IncomingMessage) -> None:
        offer = _read(OFFER_CODEC, delivery)
        self._offers.add(delivery, offer.runs if offer else [], kind, time.monotonic())
        self._attempts.news.set()

    async def _on_reply(self, delivery: IncomingMessage) -> None:
        if not self._over and (reply := _read(REPLY_CODEC, delivery)):
            heard = self._claims.hear(reply, time.monotonic())
            self._offers.answered(heard.answered)
            self._attempts.follow(heard)
            if heard.late:
                self.end()
        await self._link.acknowledge(delivery)

    async def _speak(self) -> None:
        now = time.monotonic()
        if self.claiming:
            self._offers.claim()
        messages = self._claims.messages(self._instance, now)
        # The dispatcher repeats offers only to an agent that shows room, so it hears of that at once.
        turned = self._presence and (self._room if not self._presence.room else not self.claiming)
        if turned or now >= self._presence_at:
            messages = messages or [AgentMessage(self._instance)]
            # A restored ledger must hear this even from an agent that has nothing to claim.
            messages[0].witness = self._claims.witness
            messages[0].presence = self._presence = self._describe()
            self._presence_at = now + PRESENCE_SECONDS
        for message in messages:
            message.host = self._host if message.claims else None
            await self._publish(message)

    async def _tend_offers(self) -> None:
        """Acknowledge what is settled. Without room, leave the rest to the agent's replicas."""
        for delivery in self._offers.take_settled():
            await self._link.acknowledge(delivery)
        if self._room:
            if self._paused:
                self._paused, self._presence_at = False, 0.0
                self._attempts.news.set()
                for subscriber in self._subscribers:
                    await self._link.resume(subscriber)
        elif self._paused or not self.claiming or self._offers.kept_too_long(time.monotonic()):
            if not self._paused:
                self._paused = True
                for subscriber in self._subscribers:
                    await self._link.pause(subscriber)
            for delivery in self._offers.take_waiting():
                await self._link.give_back(delivery)

    @property
    def _room(self) -> int:
        return self._claims.room if self.claiming else 0

    def _describe(self, *, leaving: bool = False) -> Presence:
        return Presence(self._host, self._claims.concurrency, 0 if leaving else self._room, leaving)

    async def _publish(self, message: AgentMessage) -> None:
        key = agent_key(self._workspace, self._agent)
        body = AGENT_CODEC.encode(message)
        await self._link.publish(body, key, exchange=FROM_AGENTS, ttl_seconds=_MESSAGE_TTL_SECONDS)


def _read(codec: Codec[T], delivery: IncomingMessage) -> T | None:
    try:
        return codec.decode(delivery.body)
    except ValidationError as error:
        cause = error.errors()[0]
        log.warning("ignored a malformed %s: %s at %s", error.title, cause["msg"], list(cause["loc"]))
        return None
