import random
from datetime import timedelta

import pytest

from owed.calendar import timetable
from owed.errors import Invalid
from tests.calendar.reference import DAY, clock_readings, days_of_change, walk
from tests.calendar.samples import at, random_calendar, random_times, upcoming

CASES = {
    "a lost time fires at the end of the jump": (
        ("15 2 * * *", "America/New_York"),
        ["2027-03-13 02:15-05:00", "2027-03-14 03:00-04:00", "2027-03-15 02:15-04:00"],
    ),
    "lost times and the time after them are one period": (
        ("0,30 2,3 * * *", "Europe/Prague"),
        ["2027-03-27 03:30+01:00", "2027-03-28 03:00+02:00", "2027-03-28 03:30+02:00"],
    ),
    "a repeated time fires on the first pass only": (
        ("45 1 * * *", "America/Chicago"),
        ["2027-11-06 01:45-05:00", "2027-11-07 01:45-05:00", "2027-11-08 01:45-06:00"],
    ),
    "a starred hour fires on both passes": (
        ("20 * * * *", "Europe/Prague"),
        ["2027-10-31 02:20+02:00", "2027-10-31 02:20+01:00", "2027-10-31 03:20+01:00"],
    ),
    "a range of all hours is still fixed-time": (
        ("20 0-23 * * *", "Europe/Prague"),
        ["2027-10-31 02:20+02:00", "2027-10-31 03:20+01:00"],
    ),
    "a starred minute makes up for nothing": (
        ("*/30 2 * * *", "Europe/Prague"),
        ["2027-03-27 02:30+01:00", "2027-03-29 02:00+02:00"],
    ),
    "a half-hour jump": (
        ("10 2 * * *", "Australia/Lord_Howe"),
        ["2026-10-03 02:10+10:30", "2026-10-04 02:30+11:00", "2026-10-05 02:10+11:00"],
    ),
    "a two-hour jump": (
        ("30 1,2 * * *", "Antarctica/Troll"),
        ["2026-03-28 02:30+00:00", "2026-03-29 03:00+02:00", "2026-03-30 01:30+02:00"],
    ),
    "a day with no midnight": (
        ("@daily", "America/Sao_Paulo"),
        ["2018-11-03 00:00-03:00", "2018-11-04 01:00-02:00", "2018-11-05 00:00-02:00"],
    ),
    "a day with two midnights": (
        ("@daily", "America/Havana"),
        ["2024-11-03 00:00-04:00", "2024-11-04 00:00-05:00"],
    ),
    "a lost day's period opens the next day": (
        ("0 9 * * *", "Pacific/Apia"),
        ["2011-12-29 09:00-10:00", "2011-12-31 00:00+14:00", "2011-12-31 09:00+14:00"],
    ),
    "a clock set back across midnight": (
        ("*/30 * * * sat", "America/St_Johns"),
        ["2006-10-28 23:30-02:30", "2006-10-28 23:30-03:30", "2006-11-04 00:00-03:30"],
    ),
}


@pytest.mark.parametrize(("job", "periods"), CASES.values(), ids=CASES)
def test_a_clock_change_gives_these_periods(job, periods):
    assert upcoming(timetable(*job), periods[0], len(periods)) == periods


def test_the_two_passes_of_a_repeated_hour_get_their_own_answers():
    table = timetable("30 2 * * *", "Europe/Prague")
    first_pass = at("2027-10-31 02:30+02:00").astimezone(table.zone)
    second_pass = first_pass.replace(fold=1)
    assert first_pass in table
    assert second_pass not in table
    assert table.first_from(first_pass) == at("2027-10-31 02:30+02:00")
    assert table.first_from(second_pass) == at("2027-11-01 02:30+01:00")
    assert table.last_before(second_pass) == at("2027-10-31 02:30+02:00")


def test_a_schedule_that_lies_wholly_in_the_jump_is_refused():
    with pytest.raises(Invalid, match="never fires in Europe/Prague"):
        timetable("* 2 * mar sunL", "Europe/Prague")


def compare_with_walk(rng, zone_name, change, schedules):
    start, end = change - DAY, change + 2 * DAY
    readings = clock_readings(zone_name, start, end)
    for _ in range(schedules):
        schedule = f"{random_times(rng)} {rng.choice(['* * *', '* * *', '* * 0', '* * 6', '*/2 * *'])}"
        days = random_calendar(rng, change, 3) if rng.random() < 0.2 else None
        if days and days.roll == "skip" and not schedule.endswith("*"):
            days = None  # It might leave no period, which is refused.
        table, expected = timetable(schedule, zone_name, days), walk(schedule, readings, start, days)
        case = (schedule, zone_name, change, days)
        assert list(table.between(start, end)) == expected, case
        assert table.count(start, end) == len(expected), case
        # From every half hour of the day of the change, so from inside each repeat and at each jump.
        for instant in (change + timedelta(minutes=30 * step) for step in range(49)):
            before = [period for period in expected if period < instant]
            assert table.count(start, instant) == len(before), case
            assert not before or table.last_before(instant) == before[-1], case
            assert before == expected or table.first_from(instant) == expected[len(before)], case


@pytest.mark.parametrize(
    ("zone_name", "year"),
    [
        ("Africa/Cairo", 2010),
        ("Africa/Casablanca", 2024),
        ("America/Havana", 2024),
        ("America/New_York", 2027),
        ("America/Nuuk", 2025),
        ("America/Santiago", 2025),
        ("America/Sao_Paulo", 2018),
        ("America/St_Johns", 1988),
        ("Antarctica/Casey", 2010),
        ("Antarctica/Troll", 2026),
        ("Asia/Kathmandu", 1985),
        ("Asia/Pyongyang", 2018),
        ("Asia/Tehran", 2021),
        ("Australia/Lord_Howe", 2026),
        ("Europe/Dublin", 2027),
        ("Europe/Prague", 8_000),
        ("Pacific/Apia", 2011),
        ("Pacific/Chatham", 2027),
        ("Pacific/Kiritimati", 1994),
    ],
)
def test_periods_agree_with_a_walk_of_the_minutes(zone_name, year):
    rng, changes = random.Random(zone_name), days_of_change(zone_name, year)
    assert changes
    for change in changes:
        compare_with_walk(rng, zone_name, change, schedules=20)
