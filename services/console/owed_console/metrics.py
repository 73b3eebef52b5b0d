"""Prometheus metrics. No label names a job or an agent, so the series grow only with the workspaces."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from owed.states import OWED
from owed.tokens import Token
from owed_console.api.callers import Caller, TheConsole
from owed_console.console import Console
from owed_console.roles import allows
from owed_ledger.reading import outbox
from owed_ledger.reading.access import Connection
from owed_ledger.reading.agents import online_counts
from owed_ledger.reading.lateness import BOUNDS_SECONDS, Starts, feed_lag
from owed_ledger.reading.services import at_work
from owed_ledger.reading.survey import Totals

router = APIRouter(include_in_schema=False)


@router.get("/metrics")
def metrics(console: TheConsole, token: Caller) -> Response:
    text = generate_latest(_Scrape(console, token))
    return Response(text, media_type=CONTENT_TYPE_LATEST, headers={"Cache-Control": "no-store"})


@dataclass
class _Scrape(Collector):
    console: Console
    token: Token

    def collect(self) -> list[Metric]:
        console, survey, now = self.console, self.console.lookout.survey(), self.console.clock.now()
        visible = {
            name: each for name, each in survey.workspaces.items() if allows(self.token, "viewer", name)
        }
        starts = console.lateness.read(console.reader)
        with console.reader.connection() as connection:
            online, working = online_counts(connection, now), at_work(connection)
            shared = list(_of_installation(connection, now)) if self.token.workspace is None else []
        return [
            *_of_workspaces(visible, now),
            _lateness({key: each for key, each in starts.items() if key[0] in visible}),
            _gauge("agents_online", "Agents online.", {name: online.get(name, 0) for name in visible}),
            _gauge("service_up", "Whether the service is at work.", {**working}, "service"),
            GaugeMetricFamily("owed_broker_up", "Whether the console reaches it.", console.courier.connected),
            *shared,
        ]


def _of_workspaces(workspaces: dict[str, Totals], now: datetime) -> Iterator[Metric]:
    owed = GaugeMetricFamily("owed_periods_owed", "Periods owed.", labels=["workspace", "state"])
    concerns = GaugeMetricFamily(
        "owed_concerns", "Concerns that need a person.", labels=["workspace", "kind"]
    )
    ages: dict[str, float] = {}
    for name, totals in workspaces.items():
        for state in sorted(OWED):
            owed.add_metric([name, state], totals.owed[state])
        kinds = Counter[str](each.concern.kind for each in totals.troubles)
        for kind in ("debt", "slow", "skipped"):
            concerns.add_metric([name, kind], kinds[kind])
        debts = (each.concern.period for each in totals.troubles if each.concern.kind == "debt")
        ages[name] = (now - min(debts, default=now)).total_seconds()
    items = workspaces.items()
    yield from (owed, concerns)
    yield _gauge("oldest_debt_age_seconds", "Age of the oldest period that needs a person.", ages)
    yield _gauge("periods_uncertain", "Periods with an uncertain effect.", {n: t.uncertain for n, t in items})
    yield _gauge("jobs", "Jobs that are not removed.", {n: t.jobs for n, t in items})
    yield _gauge("workspace_suspended", "Whether it is suspended.", {n: t.suspended for n, t in items})
    lags = {name: totals.scheduler_lag.total_seconds() for name, totals in items}
    yield _gauge("scheduler_lag_seconds", "Age of the oldest period that is due but unrecorded.", lags)


def _lateness(starts: dict[tuple[str, str], Starts]) -> Metric:
    described = "From a period's instant to the claim of its run."
    histogram = HistogramMetricFamily("owed_run_lateness_seconds", described, labels=["workspace", "trigger"])
    bounds = [*(str(float(bound)) for bound in BOUNDS_SECONDS), "+Inf"]
    for labels, each in sorted(starts.items()):
        histogram.add_metric(
            labels, list(zip(bounds, accumulate(each.counts), strict=True)), each.total_seconds
        )
    return histogram


def _of_installation(connection: Connection, now: datetime) -> Iterator[Metric]:
    events, age = feed_lag(connection, now)
    yield GaugeMetricFamily("owed_feed_lag_events", "Events not yet published to the feed.", events)
    yield GaugeMetricFamily("owed_feed_lag_seconds", "Age of the oldest of those.", age.total_seconds())
    failing: dict[str, float] = {each.id: bool(why) for each, why in outbox.receivers(connection).items()}
    yield _gauge("receiver_failing", "Whether its latest delivery failed.", failing, "receiver")
    yield GaugeMetricFamily(
        "owed_alerts_unsent", "Messages waiting.", sum(outbox.waiting(connection).values())
    )


def _gauge(name: str, described: str, values: dict[str, float], label: str = "workspace") -> Metric:
    gauge = GaugeMetricFamily(f"owed_{name}", described, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge
