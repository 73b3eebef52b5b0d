"""The offers that one link has delivered, until each can be acknowledged or given back. No I/O."""

from collections import deque
from dataclasses import dataclass
from typing import Generic, TypeVar

from owed.agent.claims import Claims
from owed.protocol import DeadlineClass, OfferedRun

Delivery = TypeVar("Delivery")

DEADLINE_CLASSES: tuple[DeadlineClass, ...] = ("short", "long")
"""In the order in which they are served."""
KEEP_SECONDS = 0.5
"""How long an offer may wait here for room, when a replica might have some."""


@dataclass(slots=True)
class _Held(Generic[Delivery]):
    delivery: Delivery
    unclaimed: deque[OfferedRun]
    keep_until: float
    unanswered: int = 0


class Offers(Generic[Delivery]):
    """The broker's prefetch limit bounds how many are held."""

    def __init__(self, claims: Claims) -> None:
        self._claims = claims
        self._waiting: dict[DeadlineClass, deque[_Held[Delivery]]] = {
            each: deque() for each in DEADLINE_CLASSES
        }
        self._offer_of: dict[str, _Held[Delivery]] = {}
        self._settled: list[Delivery] = []

    def add(self, delivery: Delivery, runs: list[OfferedRun], kind: DeadlineClass, now: float) -> None:
        self._waiting[kind].append(_Held(delivery, deque(runs), now + KEEP_SECONDS))

    def claim(self) -> None:
        """Claim as many of the waiting runs as there is room for."""
        room = self._claims.room
        for waiting in self._waiting.values():
            while waiting and room:
                offer = waiting[0]
                while offer.unclaimed and room:
                    if claim := self._claims.claim(offer.unclaimed.popleft()):
                        self._offer_of[claim] = offer
                        offer.unanswered += 1
                        room -= 1
                if not offer.unclaimed:
                    waiting.popleft()
                    if not offer.unanswered:
                        self._settled.append(offer.delivery)

    def answered(self, claims: list[str]) -> None:
        for claim in claims:
            if offer := self._offer_of.pop(claim, None):
                offer.unanswered -= 1
                if not offer.unanswered and not offer.unclaimed:
                    self._settled.append(offer.delivery)

    def kept_too_long(self, now: float) -> bool:
        return any(waiting and waiting[0].keep_until <= now for waiting in self._waiting.values())

    def take_settled(self) -> list[Delivery]:
        """The deliveries to acknowledge: each of their runs was dropped, or claimed and answered."""
        settled, self._settled = self._settled, []
        return settled

    def take_waiting(self) -> list[Delivery]:
        """The deliveries to give back: each has a run that was not claimed."""
        deliveries = [offer.delivery for waiting in self._waiting.values() for offer in waiting]
        for waiting in self._waiting.values():
            waiting.clear()
        return deliveries
