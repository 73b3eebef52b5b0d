"""What to tell one receiver, from the troubles now, what it was told, and the time.

No event enters here, so a replay or a restart has nothing to repeat.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import NamedTuple

from owed.instants import EARLIEST
from owed.states import State
from owed_ledger.reading.fates import Fate, Stretch
from owed_ledger.reading.survey import Trouble

GATHER = timedelta(minutes=1)
"""How long news waits for more of its kind, or to turn out to be nothing."""
SPACINGS = (timedelta(minutes=5), timedelta(minutes=15), timedelta(hours=1), timedelta(hours=6))
"""The least time after a streak's first message, its second, and so on. A lull of the last ends it."""
REMIND = timedelta(hours=24)


@dataclass(frozen=True, slots=True)
class Debt:
    """The owed periods of one destination that a receiver has heard of."""

    workspace: str
    job: str
    destination: str
    timezone: str
    first: datetime
    last: datetime
    states: frozenset[State]


@dataclass(frozen=True, slots=True)
class Told:
    debts: dict[int, Debt] = field(default_factory=dict)
    """By slot."""
    skipping: frozenset[int] = frozenset()
    gathering_since: datetime | None = None
    streak: int = 0
    news_at: datetime = EARLIEST
    """When the streak's latest message went. A reminder is no part of one."""
    message_at: datetime = EARLIEST

    def stretches(self) -> list[Stretch]:
        return [Stretch(slot, debt.first, debt.last) for slot, debt in self.debts.items()]


class Settled(NamedTuple):
    slot: int
    debt: Debt
    fate: Fate


class Digest(NamedTuple):
    """One message. `standing` are the troubles that the receiver knew of."""

    new: list[Trouble]
    standing: list[Trouble]
    settled: list[Settled]


def decide(
    troubles: Sequence[Trouble], fates: Mapping[Stretch, Fate], told: Told, now: datetime
) -> tuple[Told, Digest | None]:
    """What the receiver will have been told, and the message that tells it, if one is due."""
    # A skipped period is not owed, so there is nothing to settle: it is forgotten when the job runs again.
    told = replace(told, skipping=told.skipping & _skipping(troubles))
    settled = _settled(troubles, fates, told)
    debts = dict(told.debts)
    for slot, debt, fate in settled:
        if fate.still_owed:
            debts[slot] = replace(debt, first=fate.still_owed)
        else:
            del debts[slot]
    digest = Digest([], [], settled)
    for trouble in troubles:
        (digest.standing if _known(trouble, debts, told.skipping) else digest.new).append(trouble)

    if digest.new or settled:
        since = min(told.gathering_since or now, now)
        streak = 0 if since - told.news_at >= SPACINGS[-1] else told.streak
        spacing = SPACINGS[min(streak, len(SPACINGS)) - 1] if streak else timedelta()
        if now < since + GATHER or told.news_at <= now < told.news_at + spacing:
            return replace(told, gathering_since=since), None
        told = replace(told, streak=streak + 1, news_at=now)
    elif not troubles or now < told.message_at + REMIND:
        return replace(told, gathering_since=None), None
    for trouble in troubles:
        if trouble.concern.kind != "skipped":
            debts[trouble.slot] = _including(debts.get(trouble.slot), trouble)
    return Told(debts, _skipping(troubles), None, told.streak, told.news_at, now), digest


def _skipping(troubles: Sequence[Trouble]) -> frozenset[int]:
    return frozenset(each.slot for each in troubles if each.concern.kind == "skipped")


def _known(trouble: Trouble, debts: dict[int, Debt], skipping: frozenset[int]) -> bool:
    """More periods with the same trouble are no news: the next message counts them."""
    if trouble.concern.kind == "skipped":
        return trouble.slot in skipping
    return trouble.slot in debts and trouble.concern.state in debts[trouble.slot].states


def _settled(troubles: Sequence[Trouble], fates: Mapping[Stretch, Fate], told: Told) -> list[Settled]:
    """A trouble that has gone proves nothing, as a recovery may be under way. Only a fate does."""
    oldest: dict[int, datetime] = {}
    for _, slot, _, concern in troubles:
        if concern.kind != "skipped":
            oldest[slot] = min(oldest.get(slot, concern.period), concern.period)
    settled = []
    for stretch in told.stretches():
        if not (fate := fates.get(stretch)):
            continue
        # The fates are read a moment after the troubles. Where the two disagree, the period is owed.
        if (troubled := oldest.get(stretch.slot)) and stretch.first <= troubled <= stretch.last:
            fate = fate._replace(still_owed=min(fate.still_owed or troubled, troubled))
        if fate.still_owed != stretch.first:
            settled.append(Settled(stretch.slot, told.debts[stretch.slot], fate))
    return settled


def _including(debt: Debt | None, trouble: Trouble) -> Debt:
    concern = trouble.concern
    first, last, states = concern.period, concern.last, frozenset({concern.state})
    if debt:
        first, last, states = min(first, debt.first), max(last, debt.last), states | debt.states
    return Debt(trouble.workspace, concern.job, concern.destination, concern.timezone, first, last, states)
