import random
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise

import pytest

from owed.calendar import business_days, timetable
from owed.errors import Invalid
from owed.instants import EARLIEST, LATEST, TICK
from tests.calendar.samples import WORKING_WEEK, at, random_calendar, random_days, random_field, random_times

ZONES = ["UTC", "Europe/Prague", "America/Nuuk", "Australia/Lord_Howe", "Pacific/Apia", "Africa/Monrovia"]


@pytest.mark.parametrize("with_calendar", [False, True])
def test_every_way_of_asking_gives_the_same_periods(with_calendar):
    rng, checked = random.Random(with_calendar), 0
    for _ in range(300):
        start = EARLIEST + timedelta(days=rng.uniform(400, 40_000))
        seconds = rng.choice(["", random_field(rng, 0, 59)])
        days = random_calendar(rng, start, 100) if with_calendar else None
        try:
            table = timetable(f"{seconds} {random_times(rng)} {random_days(rng)}", rng.choice(ZONES), days)
        except Invalid:
            continue
        checked += 1
        periods = list(islice(table.between(start, LATEST), 40))
        assert table.first_from(start) == periods[0] >= start
        for number, (period, following) in enumerate(pairwise(periods)):
            assert (period.tzinfo, period.microsecond) == (UTC, 0)
            assert period in table
            assert period + TICK not in table
            assert period - TICK not in table
            assert table.first_from(period) == table.last_before(period + TICK) == period
            assert table.first_from(period + TICK) == following
            assert table.last_before(following) == period
            assert table.count(start, period) == number
            assert table.count(start, period + TICK) == number + 1
        middle, end = sorted(start + timedelta(days=rng.uniform(0, 2_000)) for _ in range(2))
        assert table.count(start, middle) + table.count(middle, end) == table.count(start, end)
    assert checked > 250


@pytest.mark.parametrize(
    ("schedule", "periods"),
    [
        ("* * * * * *", 3_653 * 86_400),
        ("* * * * *", 3_653 * 1_440),
        ("0-59 0-23 * * *", 3_653 * 1_440 - 10 * 60),
        ("30 2 * * *", 3_653),
        ("0 0 L * *", 120),
    ],
)
def test_ten_years_are_counted_exactly(schedule, periods):
    table = timetable(schedule, "Europe/Prague")
    assert table.count(at("2020-01-01 00:00+01:00"), at("2030-01-01 00:00+01:00")) == periods


def test_an_empty_or_backward_range_has_no_periods():
    table, noon = timetable("* * * * *"), at("2027-03-01T12:00Z")
    assert table.count(noon, noon) == table.count(noon, EARLIEST) == 0
    assert list(table.between(noon, noon)) == list(table.between(noon, EARLIEST)) == []


@pytest.mark.parametrize("zone_name", ["UTC", "Pacific/Kiritimati", "America/Adak"])
@pytest.mark.parametrize("days", [None, *(business_days(None, (), roll) for roll in ("previous", "next"))])
def test_periods_run_from_the_earliest_instant_up_to_the_latest(zone_name, days):
    table = timetable("* * * * *", zone_name, days)
    assert table.first_from(datetime.min.replace(tzinfo=UTC)) == EARLIEST
    assert table.last_before(datetime.max.replace(tzinfo=UTC)) == LATEST - timedelta(minutes=1)
    assert table.last_before(EARLIEST) is None
    assert table.first_from(LATEST) is None
    assert EARLIEST - timedelta(minutes=1) not in table


def test_all_of_time_can_be_counted():
    assert timetable("@hourly").count(EARLIEST, LATEST) == (LATEST - EARLIEST) // timedelta(hours=1)


def test_jobs_with_one_schedule_share_one_timetable():
    assert timetable("@daily") is timetable("@daily", timezone="utc", days=None)
    one, other = (business_days(weekdays, (), None) for weekdays in (WORKING_WEEK, WORKING_WEEK[::-1]))
    assert timetable("@daily", "UTC", one) is timetable("@daily", "UTC", other) is not timetable("@daily")


@pytest.mark.parametrize(
    ("schedule", "once"),
    [("0 6 * * *", True), ("@monthly", True), ("0 6,18 * * *", False), ("*/30 0 6 * * *", False)],
)
def test_once_a_day_means_one_time_of_day(schedule, once):
    assert timetable(schedule).once_a_day is once


def test_a_preview_loads_none_of_the_slow_libraries():
    program = "import sys, owed.calendar as c; c.timetable('@daily').describe(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert not {"pydantic", "holidays", "cron_descriptor"} & set(loaded.stdout.split())
