"""What a calendar makes owed, and what an edit cannot change about it."""

from datetime import UTC, datetime

WEEKDAYS = ["mon", "tue", "wed", "thu", "fri"]
WORK = {"agent": "worker", "handler": "work", "catch_up": "every"}


def days(client, job):
    return [f"{row.period:%a %d %b}" for row in client.periods(job)]


def test_saturday_is_not_owed_even_after_the_schedule_becomes_daily(system, client):
    system.agent()
    system.clock.set(datetime(2025, 9, 5, tzinfo=UTC))
    client.put_job("report", WORK, schedule="0 6 * * *", calendar={"weekdays": WEEKDAYS})
    system.advance(hours=6)
    system.until_states("report", ["completed"])

    system.clock.set(datetime(2025, 9, 6, 12, tzinfo=UTC))
    assert (days(client, "report"), client.status().owed) == (["Fri 05 Sep"], 0)

    client.put_job("report", WORK, schedule="0 6 * * *")
    system.advance(hours=18)
    system.until_states("report", ["completed"] * 2)
    assert (days(client, "report"), client.status().owed) == (["Fri 05 Sep", "Sun 07 Sep"], 0)
    assert client.audit().faults == 0


def test_the_last_business_day_survives_a_month_that_ends_on_a_holiday(system, client):
    agent = system.agent()
    system.clock.set(datetime(2027, 5, 1, tzinfo=UTC))
    calendar = {"weekdays": WEEKDAYS, "holidays": "US", "roll": "previous"}
    client.put_job("payroll", WORK, schedule="0 17 L * *", calendar=calendar)

    system.clock.set(datetime(2027, 7, 1, tzinfo=UTC))  # Monday 31 May is Memorial Day.
    system.until_states("payroll", ["completed"] * 2)
    assert [f"{run.period_date:%a %d %b}" for run in agent.runs] == ["Fri 28 May", "Wed 30 Jun"]
