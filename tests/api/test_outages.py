"""What callers are told when a part is away, and that a repeated command is applied once."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import owed
from owed_console import courier
from tests.api.relay import Relay
from tests.console import RunningConsole

MINUTELY = {"schedule": "* * * * *", "agent": "worker", "handler": "work"}
BACKFILL = {"backfill": True, "start": "2025-08-31T23:58:00Z"}


def readiness(console):
    with console.http() as http:
        assert http.get("/healthz").status_code == 200
        response = http.get("/readyz")
    return response.json() if response.is_success else response.status_code


def until_ready(console):
    console.until(lambda: readiness(console) == {"database": True, "broker": True, "ledger": True})


def test_without_a_ledger_nothing_changes_then_or_later(system, console, client, monkeypatch):
    until_ready(console)
    system.stop("ledger")
    console.until(lambda: not readiness(console)["ledger"])
    monkeypatch.setattr(courier, "GRACE_SECONDS", 0.1)
    with pytest.raises(owed.Unavailable, match=r"ledger is not running.*Nothing was changed"):
        client.put_job("early", **MINUTELY)

    system.start("ledger")
    until_ready(console)
    client.put_job("late", **MINUTELY)
    assert [job.job for job in client.jobs()] == ["late"]


def test_a_command_that_the_ledger_holds_is_never_called_unapplied(
    system, console, client, database, monkeypatch
):
    until_ready(console)
    monkeypatch.setattr(courier, "PATIENCE_SECONDS", 0.5)
    with database.transaction():
        database.execute("LOCK TABLE events IN EXCLUSIVE MODE")  # The ledger cannot commit.
        with pytest.raises(owed.Unavailable, match=r"did not answer in time.*may have been applied"):
            client.put_job("slow", **MINUTELY)
    system.until(lambda: list(client.jobs()))


def test_reads_outlast_the_broker_and_the_console_recovers_from_either_server(system, settings, monkeypatch):
    with Relay(settings.broker()) as broker, Relay(settings.database()) as database:
        relayed = settings.model_copy(update={"broker_url": broker.url, "database_url": database.url})
        monkeypatch.setattr("owed_ledger.reading.reader._CONNECTION_WAIT_SECONDS", 1)
        with RunningConsole(relayed, system.clock) as console, console.client() as client:
            client.put_job("first", **MINUTELY)
            monkeypatch.setattr(courier, "GRACE_SECONDS", 0.1)

            broker.cut()
            console.until(lambda: not readiness(console)["broker"])
            assert client.status().jobs == 1
            with pytest.raises(owed.Unavailable, match=r"RabbitMQ.*Nothing was changed"):
                client.remove_job("first")
            broker.mend()

            database.cut()
            with pytest.raises(owed.Unavailable, match=r"PostgreSQL.*Nothing was changed"):
                client.remove_job("first")
            assert readiness(console) == 503
            database.mend()

            until_ready(console)
            assert client.remove_job("first")


def test_the_client_repeats_a_command_whose_answer_was_lost_and_it_applies_once(console, client, settings):
    client.put_job("job", **MINUTELY)
    with Relay(console.url) as relay, owed.Client(relay.url, settings.api()[1]) as relayed:
        relay.answers_to_lose = 1
        plan = relayed.create_plan("job", **BACKFILL)
        assert [each.id for each in client.plans()] == [plan.id]

        relay.answers_to_lose = 2
        with pytest.raises(owed.Unavailable, match="may have been carried out"):
            relayed.create_plan("job", **BACKFILL)
        assert len(list(client.plans())) == 2


def test_an_idempotency_key_holds_for_one_token_and_one_command(system, console, client):
    client.put_job("job", **MINUTELY)
    ada, grace = (client.create_token(name, "operator").token for name in ("ada", "grace"))

    def create_plan(token, key="k", **body):
        with console.http(token) as http:
            path, headers = (
                "/api/v1/workspaces/default/commands/create_plan",
                {"Idempotency-Key": key} if key else {},
            )
            return http.post(path, json={"job": "job", **BACKFILL, **body}, headers=headers).json()["id"]

    with ThreadPoolExecutor(4) as threads:
        (first,) = set(threads.map(create_plan, [ada] * 4))
    system.advance(minutes=30)
    assert create_plan(ada) == first
    others = [
        create_plan(grace),
        create_plan(ada, "other"),
        create_plan(ada, pace="1m"),
        create_plan(ada, None),
    ]
    assert sorted(plan.id for plan in client.plans()) == sorted([first, *others])
