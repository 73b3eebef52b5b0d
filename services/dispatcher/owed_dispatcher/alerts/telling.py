"""Keeping each receiver up to date: the decisions applied to the ledger's state, with the outbox behind."""

from collections import defaultdict
from datetime import datetime
from functools import cache, partial

from pydantic import TypeAdapter

from owed.receivers import Receiver, route
from owed_dispatcher.alerts.deciding import REMIND, Told, decide
from owed_dispatcher.alerts.wording import compose
from owed_ledger.reading import outbox
from owed_ledger.reading.access import Connection
from owed_ledger.reading.fates import Fate, Stretch, fates
from owed_ledger.reading.survey import Survey, Trouble

_TOLD = TypeAdapter(Told)


class Teller:
    """It writes on the connection that holds the lead, so a deposed one can store no message."""

    def __init__(self, connection: Connection, faults: dict[Receiver, str | None], now: datetime) -> None:
        self._connection = connection
        stored = outbox.enrol(connection, faults, now)
        self._told = {each: _recalled(stored[each.id], each) for each in faults}
        self._survey: Survey | None = None
        self._troubles: dict[Receiver, list[Trouble]] = {}
        self._fates: dict[Stretch, Fate] = {}
        self._decided_at: dict[Receiver, datetime] = {}

    def tell(self, survey: Survey, now: datetime) -> None:
        if survey is not self._survey:
            self._take(survey)
        # A receiver that is down gets no backlog: its next message will say how things stand by then.
        behind = outbox.waiting(self._connection)
        for receiver, before in self._told.items():
            if receiver.id in behind or not self._may_be_due(receiver, now):
                continue
            told, digest = decide(self._troubles[receiver], self._fates, before, now)
            if told != before:
                message = digest and compose(digest, now)
                outbox.tell(self._connection, receiver.id, _TOLD.dump_json(told).decode(), message, now)
            self._told[receiver], self._decided_at[receiver] = told, now

    def _may_be_due(self, receiver: Receiver, now: datetime) -> bool:
        """With the same survey, only news that is being gathered or a reminder can fall due."""
        told, decided_at = self._told[receiver], self._decided_at.get(receiver)
        return not decided_at or bool(told.gathering_since) or decided_at < told.message_at + REMIND <= now

    def _take(self, survey: Survey) -> None:
        routes = cache(partial(route, list(self._told)))
        self._troubles = defaultdict(list)
        for workspace, totals in survey.workspaces.items():
            for trouble in totals.troubles:
                for receiver in routes(workspace, trouble.notify):
                    self._troubles[receiver].append(trouble)
        stretches = {stretch for told in self._told.values() for stretch in told.stretches()}
        self._survey, self._fates, self._decided_at = survey, fates(self._connection, stretches), {}


def _recalled(stored: str | None, receiver: Receiver) -> Told:
    """A workspace that no longer shares the receiver sends it no notices either."""
    told = _TOLD.validate_json(stored) if stored else Told()
    for slot in [slot for slot, debt in told.debts.items() if not receiver.serves(debt.workspace)]:
        del told.debts[slot]
    return told
