import random
from datetime import timedelta

import pytest

from owed.calendar import timetable
from owed.errors import Invalid
from owed.instants import EARLIEST, LATEST
from tests.calendar.reference import field_values
from tests.calendar.samples import at, upcoming, upcoming_dates


@pytest.mark.parametrize(
    ("days", "start", "dates"),
    [
        # 1 March 2027 is a Monday.
        ("10 * fri", "2027-03-01", "2027-03-05 2027-03-10 2027-03-12"),
        ("*/10 * thu", "2027-03-01", "2027-03-11 2027-04-01 2027-07-01"),
        ("1-31/10 * thu", "2027-03-01", "2027-03-01 2027-03-04 2027-03-11"),
        ("13 * */5", "2027-03-01", "2027-06-13 2027-08-13"),
        ("1-31 * mon", "2027-03-01", "2027-03-01 2027-03-02"),
        ("*,5 * mon", "2027-03-01", "2027-03-01 2027-03-08"),
        ("5,* * mon", "2027-03-01", "2027-03-01 2027-03-02"),
        ("30 feb mon", "2027-03-01", "2028-02-07 2028-02-14"),
        ("31 * *", "2027-04-01", "2027-05-31 2027-07-31"),
        ("29 2 *", "2196-03-01", "2204-02-29 2208-02-29"),
        ("29 2 */7", "2088-03-01", "2128-02-29"),
        ("L * *", "2028-01-01", "2028-01-31 2028-02-29 2028-03-31 2028-04-30"),
        ("15,L 2 *", "2027-01-01", "2027-02-15 2027-02-28 2028-02-15"),
        ("30-L * *", "2027-02-01", "2027-03-30 2027-03-31 2027-04-30"),
        ("LW * *", "2027-01-01", "2027-01-29 2027-02-26 2027-03-31"),
        ("LW 7 *", "2027-01-01", "2027-07-30"),
        ("15W * *", "2027-05-01", "2027-05-14 2027-06-15 2027-07-15 2027-08-16"),
        ("1W * *", "2027-04-02", "2027-05-03 2027-06-01"),
        ("31W * *", "2027-09-01", "2027-10-29 2027-12-31"),
        ("* * fri#2", "2027-03-01", "2027-03-12 2027-04-09"),
        ("* * 1#5", "2027-03-01", "2027-03-29 2027-05-31 2027-08-30"),
        ("* * 5L", "2027-03-01", "2027-03-26 2027-04-30"),
        ("* * mon#1,fri", "2027-03-01", "2027-03-01 2027-03-05 2027-03-12"),
        ("20 * mon#1", "2027-03-01", "2027-03-01 2027-03-20 2027-04-05"),
    ],
)
def test_the_date_fields_select_these_days(days, start, dates):
    assert upcoming_dates(timetable(f"0 12 {days}"), start, len(dates.split())) == dates


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("@hourly", "0 * * * *"),
        ("@Daily", "0 0 * * *"),
        ("@midnight", "0 0 * * *"),
        ("@weekly", "0 0 * * sun"),
        ("@monthly", "0 0 1 * *"),
        ("@yearly", "0 0 1 jan *"),
        ("@annually", "0 0 1 jan *"),
        (" 05\t06  * *\N{NO-BREAK SPACE}* \r\n", "5 6 * * *"),
        ("7-7 9-9/2 3-3 MAR-3 *", "7 9 3 3 *"),
        ("0 0 * * 7", "0 0 * * 0"),
        ("0 0 * * sun-sun", "0 0 * * 0"),
        ("0 0 * * 7-0", "0 0 * * 0"),
        ("0 0 * * Sat-Sun", "0 0 * * 0,6"),
        ("0 0 * Jan-Jun/2 MON-WED", "0 0 * 1,3,5 1,2,3"),
        ("5/20 * * * *", "5,25,45 * * * *"),
        ("*/90 * * * *", "0 * * * *"),
        ("0 0 ? * MON#2", "0 0 * * 1#2"),
        ("0 0 5 * ?", "0 0 5 * *"),
        ("0 0 * * 7#1", "0 0 * * sun#1"),
        ("0 0 * * L5", "0 0 * * friL"),
        ("0 30 6 * * *", "30 6 * * *"),
    ],
)
def test_two_spellings_have_the_same_periods(written, meant):
    start = "2027-01-01T00:00Z"
    assert upcoming(timetable(written), start, 30) == upcoming(timetable(meant), start, 30)


def test_every_range_of_weekdays_means_what_cron_means():
    sunday = at("2027-03-07T00:00Z")
    for item in (
        f"{low}-{high}/{step}" for high in range(8) for low in range(high + 1) for step in range(1, 9)
    ):
        week = timetable(f"0 0 * * {item}").between(sunday, sunday + timedelta(7))
        assert {(day - sunday).days for day in week} == {day % 7 for day in field_values(item, 0, 7)}, item


def test_six_fields_put_seconds_first():
    periods = timetable("10,50 5 * * * *").between(at("2027-03-01T08:00Z"), at("2027-03-01T09:00Z"))
    assert list(periods) == [at("2027-03-01T08:05:10Z"), at("2027-03-01T08:05:50Z")]


@pytest.mark.parametrize(
    ("schedule", "cause"),
    [
        ("", "needs 5 fields"),
        ("0 6 * *", "and has 4"),
        ("0 0 6 * * * 2027", "and has 7"),
        ("60 * * * *", "minute field takes 0-59, not '60'"),
        ("0 24 * * *", "hour field takes 0-23"),
        ("60 0 0 * * *", "second field takes 0-59"),
        ("0 0 0 * *", "day-of-month field takes 1-31"),
        ("0 0 32W * *", "day-of-month field takes 1-31"),
        ("0 0 * 13 *", "month field takes 1-12 or jan-dec"),
        ("0 0 * * 8", "day-of-week field takes 0-7 or sun-sat"),
        ("0 0 * * monday", "not 'monday'"),
        ("0 0 * * L", "day-of-week field"),
        ("0 0 * * mon#6", "from 1 to 5"),
        ("1,,2 * * * *", "minute field"),
        ("\N{ARABIC-INDIC DIGIT THREE} * * * *", "minute field"),
        ("? * * * *", "minute field"),
        ("*/0 * * * *", "must be 1 or more"),
        ("0 22-2 * * *", "22-23,0-2"),
        ("0 0 * * fri-mon", "5-7,0-1"),
        ("0 0 * * 1/2", "reaches Sunday"),
        ("0 0 30 2 *", "never fires"),
        ("0 0 31 apr,jun *", "never fires"),
        ("0 0 */30 2 mon#2", "never fires"),
        ("R * * * *", "random minute"),
        ("0 H(1-5) * * *", "random hour"),
        ("0~30 * * * *", "random minute"),
        ("0 0 12 ? * 2", "Quartz"),
        ("0 12 ? * 6#3", "Quartz"),
        ("0 12 ? * mon-5", "Quartz"),
        ("@reboot", "no periods"),
        ("@every 5m", "the shorthands are @hourly"),
        pytest.param("1," * 1_000 + "1 * * * *", "at most 1000 characters", id="overlong"),
    ],
)
def test_a_bad_schedule_is_refused_with_its_cause(schedule, cause):
    with pytest.raises(Invalid, match=cause):
        timetable(schedule)


def test_any_text_is_either_refused_plainly_or_fires():
    rng = random.Random(1)
    pieces = [*"**,,--//#?lwrh~()@0123579 \x00\x1b²", "12", "31", "59", "9999", "mon", "sun", "feb", "lw"]
    accepted, refusals = 0, []
    for _ in range(20_000):
        fields = ["*"] * rng.choice([5, 6])
        for position in rng.sample(range(len(fields)), rng.randint(1, 2)):
            fields[position] = "".join(rng.choices(pieces, k=rng.randint(1, 4)))
        try:
            table = timetable(" ".join(fields))
        except Invalid as refusal:
            refusals.append(str(refusal))
            continue
        accepted += 1
        assert table.first_from(EARLIEST) < table.last_before(LATEST), fields
        assert table.describe().startswith(("At ", "Every ", "Seconds ", "Minutes ")), fields
    assert accepted > 500
    assert all(refusal.isprintable() for refusal in refusals)


@pytest.mark.parametrize(
    ("schedule", "words"),
    [
        ("* * * * *", "Every minute"),
        ("*/10 * * * * *", "Every 10 seconds"),
        ("*/45 * * * *", "At 0 and 45 minutes past the hour"),
        ("0 9-9 * * *", "At 09:00"),
        ("15 30 6,18 * * *", "At 06:30:15 and 18:30:15"),
        ("@weekly", "At 00:00, on Sunday"),
        ("*/5 9-17 * * 1-5", "Every 5 minutes, between 09:00 and 17:59, on Monday through Friday"),
        ("0 6 1,15 * fri", "At 06:00, on days 1 and 15 of the month and also on Friday"),
        ("0 6 1-7 * */7", "At 06:00, on days 1 through 7 of the month if that is Sunday"),
        ("0 6 1-31 * fri", "At 06:00"),
        ("0 6 LW 3,9 *", "At 06:00, on the last weekday of the month, in March and September"),
        ("0 6 * * tue#2", "At 06:00, on the second Tuesday of the month"),
    ],
)
def test_a_schedule_is_told_in_words(schedule, words):
    assert timetable(schedule).describe() == words
