import random
from datetime import date

import pytest

from owed.calendar import business_days, check_roll, holiday_dates, timetable
from owed.errors import Invalid
from tests.calendar.reference import DAY, day_rule
from tests.calendar.samples import WORKING_WEEK, at, random_calendar, random_days, upcoming, upcoming_dates


def working_days(roll, holidays="US"):
    return business_days(WORKING_WEEK, holiday_dates(holidays, 2027, 2030), roll)


@pytest.mark.parametrize(
    ("schedule", "roll", "start", "dates"),
    [
        # Monday 31 May 2027 is Memorial Day, and Friday 31 December stands in for New Year's Day.
        ("0 18 * * *", None, "2027-05-27", "2027-05-27 2027-05-28 2027-06-01"),
        ("0 18 L * *", "previous", "2027-04-01", "2027-04-30 2027-05-28 2027-06-30 2027-07-30"),
        ("0 18 L * *", "skip", "2027-04-01", "2027-04-30 2027-06-30 2027-08-31"),
        ("0 18 L * *", "next", "2027-12-01", "2028-01-03 2028-01-31"),
        ("0 18 1 * *", "previous", "2027-12-02", "2027-12-30 2028-02-01"),
        ("0 18 * * sat", "next", "2027-05-20", "2027-05-24 2027-06-01 2027-06-07"),
    ],
)
def test_a_period_on_an_excluded_day_is_dropped_or_moved(schedule, roll, start, dates):
    table = timetable(schedule, "UTC", working_days(roll))
    assert upcoming_dates(table, start, len(dates.split())) == dates


def test_periods_that_roll_onto_one_instant_are_one_period():
    table = timetable("0 18 * * *", "UTC", working_days("next"))
    assert table.count(at("2027-05-29T00:00Z"), at("2027-06-02T00:00Z")) == 1


def test_days_are_those_of_the_jobs_zone():
    table = timetable("0 6 * * *", "Pacific/Auckland", business_days(WORKING_WEEK, (), None))
    assert upcoming(table, "2027-06-04 00:00+12:00", 2) == [
        "2027-06-04 06:00+12:00",
        "2027-06-07 06:00+12:00",
    ]


def test_a_moved_period_keeps_its_time_on_the_wall_clock():
    table = timetable("30 2 * * sun", "Europe/Prague", business_days(WORKING_WEEK, (), "previous"))
    assert upcoming(table, "2027-03-25T00:00Z", 2) == ["2027-03-26 02:30+01:00", "2027-04-02 02:30+02:00"]


@pytest.mark.parametrize("seed", range(4))
def test_days_agree_with_a_walk_of_the_days(seed):
    rng = random.Random(seed)
    for _ in range(60):
        start = at("1975-01-01T00:00Z") + rng.randrange(60_000) * DAY
        schedule, days = f"0 0 {random_days(rng)}", rng.choice([None, random_calendar(rng, start, 900)])
        has_periods = day_rule(schedule, days)
        expected = [day for step in range(1_200) if has_periods((day := start + step * DAY).date())]
        try:
            periods = list(timetable(schedule, "UTC", days).between(start, start + 1_200 * DAY))
        except Invalid:
            periods = []
        assert periods == expected, (schedule, start, days)


@pytest.mark.parametrize(
    ("schedule", "lost"),
    [
        ("0 18 L * *", "Sunday 2027-01-31, so the period at 18:00 America/New_York"),
        ("30 9 * * mon", "Monday 2027-01-18, so the period at 09:30"),
        ("0 9,17 * * thu", "Thursday 2027-11-11"),
        ("0 9 */7 * *", "Friday 2027-01-01"),
        ("0 9 29 2 *", "Sunday 2032-02-29"),
    ],
)
def test_a_calendar_that_costs_a_weekly_or_rarer_job_a_period_needs_a_roll(schedule, lost):
    with pytest.raises(Invalid, match=f"{lost}.*set `roll`"):
        check_roll(schedule, "america/new_york", working_days(None), 2027)


@pytest.mark.parametrize("schedule", ["0 9 * * *", "* * * * *", "0 9 * * mon,thu", "0 9 * 3 wed"])
def test_a_frequent_job_or_one_that_loses_nothing_needs_no_roll(schedule):
    assert check_roll(schedule, "UTC", working_days(None), 2027) is None


@pytest.mark.parametrize("roll", ["skip", "previous", "next"])
def test_any_stated_roll_is_enough(roll):
    assert check_roll("0 18 L * *", "UTC", working_days(roll), 2027) is None


def test_a_loss_in_a_past_year_needs_no_roll():
    days = business_days(None, (date(2026, 6, 1),), None)
    assert check_roll("@monthly", "UTC", days, 2027) is None
    with pytest.raises(Invalid, match="2026-06-01"):
        check_roll("@monthly", "UTC", days, 2026)


def test_a_calendar_that_leaves_no_period_is_refused():
    with pytest.raises(Invalid, match="no period"):
        timetable("0 9 * * sat,sun", "UTC", working_days("skip"))
    with pytest.raises(Invalid, match="no period"):
        business_days((), (), "next")
    with pytest.raises(Invalid, match="no period"):
        check_roll("0 9 * * sat,sun", "UTC", working_days(None), 2027)
    with pytest.raises(Invalid, match="no period in the 10 years from 2027"):
        check_roll("0 9 25 12 *", "UTC", business_days(None, holiday_dates("CZ", 2027, 2037), "skip"), 2027)


@pytest.mark.parametrize(("weekdays", "roll"), [(("mon", "funday"), None), (None, "nearest")])
def test_an_unknown_weekday_or_roll_is_refused(weekdays, roll):
    with pytest.raises(Invalid, match=r"'funday'|'nearest'"):
        business_days(weekdays, (), roll)


@pytest.mark.parametrize(
    ("code", "holiday", "ordinary"),
    [
        ("cz", date(2027, 9, 28), date(2027, 5, 17)),
        ("NO", date(2027, 5, 17), date(2027, 9, 28)),
        ("us-ca", date(2025, 3, 31), date(2025, 4, 21)),
        ("DE-augsburg", date(2025, 8, 8), date(2025, 10, 31)),
        ("Nyse", date(2027, 3, 26), date(2027, 11, 11)),
    ],
)
def test_holidays_are_those_of_a_country_subdivision_or_market(code, holiday, ordinary):
    dates = holiday_dates(code, 2025, 2027)
    assert holiday in dates
    assert ordinary not in dates
    assert list(dates) == sorted(dates)
    assert {day.year for day in dates} == {2025, 2026, 2027}


@pytest.mark.parametrize(
    ("code", "cause"),
    [("XX", "name a country"), ("", "name a country"), ("MON", "name a country"), ("US-ZZ", "it has AK, AL")],
)
def test_an_unknown_holiday_code_is_refused(code, cause):
    with pytest.raises(Invalid, match=cause):
        holiday_dates(code, 2027, 2027)


def test_the_words_include_the_calendar():
    days = business_days(WORKING_WEEK, (date(2027, 12, 31),), "previous")
    assert timetable("0 18 L * *", "UTC", days).describe() == (
        "At 18:00, on the last day of the month,"
        " or else on the previous business day (Monday through Friday, except 1 date)"
    )
