"""Lives through three weeks, one period at a time, up to the Thursday after the missing Tuesday."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial

import owed_console.service
import owed_dispatcher.service
import owed_ledger.service
import owed_scheduler.service
from owed.calendar import zone
from owed.client import Client
from owed.errors import Unavailable
from owed.instants import TICK
from owed.settings import Settings
from owed.states import IN_HAND
from owed.views import Progress
from owed_agent import command_agent
from owed_cli.demo.background import Background
from owed_cli.demo.clock import DemoClock
from owed_cli.demo.jobs import COMMAND_AGENT, JOBS, ZONE
from owed_cli.demo.provider import Provider
from owed_cli.demo.publisher import publisher
from owed_cli.running.services import prepare

TUESDAY, WEDNESDAY = "2025-09-02", "2025-09-03"


def _at(local_time: str) -> datetime:
    return datetime.fromisoformat(local_time).replace(tzinfo=zone(ZONE)).astimezone(UTC)


_BEGINNING, _NOW = _at("2025-08-11 05:00"), _at("2025-09-04 04:05")


@dataclass(frozen=True)
class Demo:
    clock: DemoClock
    provider: Provider
    client: Client
    """The installation's admin."""
    background: Background


@contextmanager
def missing_tuesday(
    settings: Settings, on_progress: Callable[[Progress], None] = lambda _: None
) -> Iterator[Demo]:
    """Every service and two agents, running on empty servers, with the history made and the clock going."""
    clock = DemoClock(_BEGINNING)
    prepare(settings)
    with Provider(clock) as provider, Background() as background:
        background.start("ledger", owed_ledger.service.serve(settings, clock))
        background.start("dispatcher", owed_dispatcher.service.serve(settings, clock))
        background.start("scheduler", owed_scheduler.service.serve(settings, clock))
        background.start("console", owed_console.service.serve(settings, clock))
        background.start("publisher", publisher(settings, provider.url).serve())
        background.start("commands", command_agent(COMMAND_AGENT, settings=settings).serve())
        with background.until("the console", partial(_client, settings)) as client:
            demo = Demo(clock, provider, client, background)
            _Story(demo, settings, on_progress).tell()
            clock.run_on()
            yield demo


def _client(settings: Settings) -> Client | None:
    with suppress(Unavailable):
        settings.api()
        return Client(settings=settings)
    return None


class _Story:
    def __init__(self, demo: Demo, settings: Settings, on_progress: Callable[[Progress], None]) -> None:
        self._demo, self._settings, self._on_progress = demo, settings, on_progress

    def tell(self) -> None:
        faults = self._demo.provider.faults
        self._define("daily-update", content_version="august")
        self._define("newsletter", content_version="august")
        self._define("invoices")

        self._live_until("2025-09-01 05:00")
        self._define("daily-update", content_version="m1")
        self._define("newsletter", content_version="n1")

        self._live_until("2025-09-02 05:00")
        self._define("daily-update", content_version="t1")
        faults["site"] = "maintenance"

        self._live_until("2025-09-03 05:00")
        self._define("daily-update", content_version="w1")
        faults["newsletter"] = "lost_reply"

        self._live_until("2025-09-03 17:45")
        self._define("exchange-rates")
        self._live_until("2025-09-03 22:10")
        self._outage_until("2025-09-04 00:20")
        self._live_until("2025-09-04 04:05")

    def _define(self, job: str, **keys: str) -> None:
        self._demo.client.put_job(job, JOBS[job] | keys, owner="demo")

    def _live_until(self, local_time: str) -> None:
        end = _at(local_time)
        while (due := min(job.next_period or end for job in self._demo.client.jobs())) < end:
            self._move_to(due)
        self._demo.clock.set(end)

    def _outage_until(self, local_time: str) -> None:
        clock, background = self._demo.clock, self._demo.background
        background.stop("scheduler")
        began = clock.now()
        clock.set(_at(local_time))
        background.start("scheduler", owed_scheduler.service.serve(self._settings, clock))
        background.until("the catch-up", partial(self._answered_since, began))

    def _move_to(self, due: datetime) -> None:
        self._demo.clock.set(due)
        self._demo.background.until(f"the runs of {due}", partial(self._answered_since, due))
        hour = timedelta(hours=1)
        self._on_progress(Progress(done=(due - _BEGINNING) // hour, total=(_NOW - _BEGINNING) // hour))

    def _answered_since(self, start: datetime) -> bool:
        """The clock must not jump while an agent is at work, or its lease would lapse."""
        client = self._demo.client
        for row in client.periods(start=start, end=self._demo.clock.now() + TICK, owed=True):
            if row.state in IN_HAND or row.state == "unrecorded":
                return False
            if any(detail.reconciling for detail in client.show(row.job, row.period)):
                return False
        return True
