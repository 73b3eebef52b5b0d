"""One history, made by the real services, for the tests that only read it or mend what they damage."""

from datetime import UTC, datetime, timedelta

import pytest

from owed.commands import CreateWorkspace, Recover, RunNow
from owed.settings import Settings
from owed_infra.scratch import scratch_database, scratch_vhost
from owed_ledger.reading.replay import replay
from owed_ledger.store.database import connect
from tests.system import System

WORK = {"agent": "worker", "handler": "work"}
HELD = "slot = (SELECT slot FROM slots WHERE job_id = 'job/default/held')"
CROWD = 130
"""More jobs than a listing reads at once."""


def minute(number):
    return datetime(2025, 9, 1, tzinfo=UTC) + timedelta(minutes=number)


def execute(system, statement, *values):
    with connect(system.settings.database(), "test") as connection:
        cursor = connection.execute(statement, values or None)
        return cursor.fetchall() if cursor.description else cursor.rowcount


def replayed(system, *, verify=False):
    *_, report = replay(system.settings.database(), verify=verify)
    return report


def settled(system, workspace="default"):
    """Wait until everything due is on record, and nothing is on its way."""

    def at_rest():
        concerns = system.reader.status(workspace, limit=1_000).concerns
        return not {each.state for each in concerns} & {"unrecorded", "waiting", "pending", "claimed"}

    system.until(at_rest)


def run_by_hand(system, job):
    system.ask(RunNow(job=job, extra=True))
    system.until(lambda: not system.periods(job, states=("waiting", "pending", "claimed")))


@pytest.fixture(scope="package")
def history(servers, tmp_path_factory):
    """It is 02:10:30, and the services have been stopped since the hour.

    `pulse` is minutely, with two destinations. Minutes 1, 31 and 120 completed, those between were missed,
    and there were manual runs at 00:31:30 and 02:00:30. `held` has a backlog of every tenth minute from 10
    to 110, of which minute 50 was recovered. The workspace `crowd` has a `pulse` of its own among many jobs.
    """
    with scratch_database(servers) as database_url, scratch_vhost(servers) as broker_url:
        settings = Settings(
            home=tmp_path_factory.mktemp("home"), database_url=database_url, broker_url=broker_url
        )
        with System(settings) as system:
            system.agent()
            system.apply(
                pulse={"schedule": "* * * * *", "destinations": {"site": WORK, "mail": WORK}},
                held={"schedule": "*/10 0,1 * * *", "catch_up": "every", "review_over": 2},
            )
            system.ask(CreateWorkspace(), workspace="crowd")
            crowd = {
                f"job-{number}" if number else "pulse": {
                    "schedule": f"{1 + number % 7},{30 + number % 11} * * * *",
                    "agent": "stranger",
                    **({"catch_up": "every", "review_over": 0} if number % 3 else {}),
                }
                for number in range(CROWD)
            }
            system.advance(minutes=1)
            settled(system)
            system.stop("scheduler")
            system.apply(crowd, workspace="crowd")
            system.advance(minutes=30)
            run_by_hand(system, "pulse")
            system.clock.set(minute(120) - timedelta(seconds=30))
            system.start("scheduler")
            settled(system)
            settled(system, "crowd")
            system.advance(minutes=1)
            settled(system)
            system.stop("scheduler")
            system.ask(Recover(job="held", period=minute(50).isoformat()))
            settled(system)
            run_by_hand(system, "pulse")
            system.stop()
            system.advance(minutes=10)
            yield system


@pytest.fixture
def mended(history):
    """The history, with whatever the test damages rebuilt afterwards."""
    before = history.periods("*")
    yield history
    replayed(history)
    assert history.periods("*") == before
