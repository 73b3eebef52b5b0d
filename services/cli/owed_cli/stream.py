"""What `owed dev` prints: a line for each step in the life of a period."""

import asyncio
from datetime import datetime
from typing import NoReturn, get_args

from owed import events
from owed.client import Client
from owed.errors import Unavailable
from owed.feed import LedgerEvent
from owed.settings import Settings
from owed.states import Outcome
from owed_cli.output import Tinted, choice, emit, say
from owed_cli.wording import span, state_of, trigger_of
from owed_ledger.reading.access import connect
from owed_ledger.reading.feed import Feed

_WAIT_SECONDS = 0.5
"""Also the longest that stopping has to wait for the stream."""
_WIDEST_NAME = 40
_STATE_WIDTH = 12


class Stream:
    """Follows the events that are recorded from now on."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._zones: dict[str, str] = {}
        self._name_width = 0
        self._backlog_ends: dict[str, datetime] = {}
        with connect(settings.database(), "dev") as connection:
            self._position = Feed().refresh(connection)

    async def follow(self) -> NoReturn:
        while True:
            try:  # A new client each time, since a console that died may come back on another port.
                with Client(settings=self._settings) as client:
                    for job in await asyncio.to_thread(list, client.jobs(removed=True)):
                        self._learn(job.job, job.timezone, job.destinations)
                    while True:
                        await asyncio.to_thread(self._print_page, client)
            except Unavailable:  # The service that is in trouble logs why.
                await asyncio.sleep(_WAIT_SECONDS)

    def _print_page(self, client: Client) -> None:
        page = client.event_page(after=self._position, wait_seconds=_WAIT_SECONDS)
        self._position = page.next
        if choice.json:
            emit(page.items)
            return
        for event in page.items:
            self._print(event)

    def _print(self, event: LedgerEvent) -> None:
        data = event.data
        if isinstance(data, events.JobDefined) and event.job:
            self._learn(event.job, data.definition.timezone, list(data.definition.destinations))
        if not (event.job and event.period and (step := _step(data))):
            return
        name = _name(event.job, event.destination)
        if isinstance(data, events.GapRecorded) and data.state == "waiting":
            if self._backlog_ends.get(name) == data.last:
                return  # What is left of a backlog is recorded again each time a period leaves it.
            self._backlog_ends[name] = data.last
        last, count = (
            (data.last, data.count) if isinstance(data, events.GapRecorded | events.Covering) else (None, 1)
        )
        state, *notes = step
        say(
            name.ljust(self._name_width),
            Tinted(f" {state.text}".ljust(_STATE_WIDTH + 1), state.tint),
            span(event.period, last, count, self._zones.get(event.job, "UTC")),
            " " + ", ".join(filter(None, notes)),
        )

    def _learn(self, job: str, timezone: str, destinations: list[str]) -> None:
        self._zones[job] = timezone
        widest = max((len(_name(job, each)) for each in destinations), default=0)
        self._name_width = min(max(self._name_width, widest), _WIDEST_NAME)


def _name(job: str, destination: str | None) -> str:
    return job if destination in (None, "default") else f"{job}/{destination}"


def _step(data: events.Event) -> tuple[Tinted, str | None, str | None] | None:
    """The state that the event leaves its period in, and what else is worth saying."""
    match data:
        case events.GapRecorded():
            return state_of(data.state), trigger_of(data.trigger), data.reason
        case events.RunQueued():
            return state_of("waiting"), trigger_of(data.trigger), None
        case events.RunOffered():
            return state_of("pending"), trigger_of(data.trigger), f"offered to {data.agent}"
        case events.RunClaimed():
            return state_of("claimed"), None, None
        case events.PeriodCompleted():
            return state_of("completed"), f"stage {data.stage}", data.reference
        case events.AttemptReported() if data.outcome != "succeeded":
            return state_of(data.outcome), f"attempt {data.attempt}", data.detail
        case events.AttemptLapsed():
            return state_of("unknown"), data.detail, None
        case events.PeriodLeftOwed():
            told = data.state in get_args(Outcome)  # The attempt's own line gave the reason.
            return state_of(data.state), None if told else data.reason, "still owed: see `owed status`"
        case events.PeriodDisposed():
            return state_of(data.state), data.reason, f"by {data.by}"
        case _:
            return None
