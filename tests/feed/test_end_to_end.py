"""The feed of a whole running system, as a downstream service and a shell see it."""

import json
import signal
import sqlite3
import sys
from contextlib import closing
from itertools import islice

import owed
from tests.cli.driver import PROJECT, Owed

MINUTELY = {"schedule": "* * * * *"}


def complete_a_period(system, completed):
    system.advance(minutes=1)
    system.until_states("report", ["completed"] * completed)


def test_a_subscriber_and_the_command_see_a_period_from_its_offer_to_its_completion(system, client, settings):
    system.agent(handler=lambda run: owed.Confirmed(stage="accepted", reference="post\x1b[31m-1"))
    system.apply(report=MINUTELY)
    with owed.subscribe("billing", types=["job.*", "run.*", "period.*"], settings=settings) as subscription:
        defined = next(subscription)
        complete_a_period(system, 1)
        run = list(islice(subscription, 3))
    assert defined.data.definition.schedule == "* * * * *"
    assert [event.type for event in run] == ["run.offered", "run.claimed", "period.completed"]
    period = system.periods("report")[0].period
    assert {(event.job, event.destination, event.period) for event in run} == {("report", "default", period)}
    assert run == list(client.events(after=defined.position))

    command = Owed(settings.home)
    printed = command.json("events", "--after", defined.position)
    assert [owed.LedgerEvent.model_validate(each) for each in printed] == run
    [line] = command("events", "--type", "period.*", "--job", "report").stdout.splitlines()
    assert "report default 2025-09-01T00:01:00Z stage=accepted" in line
    assert "\x1b" not in line
    assert "no event type matches 'done'" in command.refusal("events", "--type", "done")
    assert json.loads(command("asyncapi").stdout)["asyncapi"] == "3.0.0"


def test_the_example_keeps_its_table_whole_across_a_restart(system, client, settings, tmp_path):
    python, table = Owed(settings.home, sys.executable), tmp_path / "deliveries.sqlite3"
    system.agent()
    system.apply(report=MINUTELY)
    for minute in (1, 2):
        complete_a_period(system, minute)
        with python.started(PROJECT / "examples" / "downstream.py", table) as example:
            example.until_printed(f"report 2025-09-01T00:0{minute}:00+00:00 is ran at default")
            system.until(lambda: client.subscriber("deliveries").position == client.event_page().head)
            example.signal(signal.SIGINT)
            assert example.exit_code() == 0
            assert len(example.output.splitlines()) == 1
    with closing(sqlite3.connect(table)) as database:
        assert database.execute("SELECT count(*) FROM deliveries").fetchone() == (2,)
