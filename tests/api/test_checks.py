"""Replay and audit over HTTP."""

from contextlib import closing

import pytest

import owed
from owed_ledger.reading.replay import replay

MINUTELY = {"schedule": "* * * * *"}
LIVE_PROJECTIONS = "SELECT 'owed_read'::regnamespace::oid"


def test_replay_and_audit_report_after_their_progress(system, client, settings, database):
    system.agent()
    system.apply(job=MINUTELY)
    system.advance(minutes=1)
    system.until_states("job", ["completed"])
    before = database.execute(LIVE_PROJECTIONS).fetchone()

    steps = []
    report = client.replay(verify=True, progress=steps.append)
    assert (report.differences, steps[-1].done) == (0, report.events)
    assert database.execute(LIVE_PROJECTIONS).fetchone() == before
    assert client.replay().events == report.events
    assert database.execute(LIVE_PROJECTIONS).fetchone() != before
    audited = client.audit(installation=True)
    assert (audited.periods, audited.faults) == (1, 0)

    with closing(replay(settings.database(), verify=True)) as another:
        next(another)
        with pytest.raises(owed.Refused, match="is running"):
            client.replay()


def test_hanging_up_interrupts_a_replay_and_keeps_the_old_projections(
    system, console, client, settings, database
):
    system.apply(job=MINUTELY)
    system.stop()
    before = database.execute(LIVE_PROJECTIONS).fetchone()
    waiting = "SELECT FROM pg_locks WHERE NOT granted AND relation = 'events'::regclass"

    with database.transaction():
        database.execute("LOCK TABLE events")  # Holds the replay in its first step.
        with console.http(settings.api()[1]) as http, http.stream("POST", "/api/v1/replay"):
            console.until(lambda: database.execute(waiting).rowcount)
        client.whoami()  # A later request, so the console has seen the first one go.

    assert client.replay(verify=True).differences == 0
    assert database.execute(LIVE_PROJECTIONS).fetchone() == before
