"""Seeded random schedules and calendars, and short ways to write instants."""

from datetime import datetime, timedelta
from itertools import islice

from owed.calendar import business_days
from owed.instants import LATEST

WEEK = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
WORKING_WEEK = WEEK[:5]

at = datetime.fromisoformat


def upcoming(table, start, count):
    """The next periods as the job's own clock shows them, with their offsets."""
    periods = islice(table.between(at(start), LATEST), count)
    return [period.astimezone(table.zone).isoformat(" ", "minutes") for period in periods]


def upcoming_dates(table, start, count):
    return " ".join(period[:10] for period in upcoming(table, f"{start}T00:00Z", count))


def random_field(rng, lowest, highest):
    low, high = sorted(rng.choices(range(lowest, highest + 1), k=2))
    step = rng.randint(1, highest // 2 + 1)
    shapes = ["*", f"*/{step}", f"{low}", f"{low},{high}", f"{low}-{high}", f"{low}-{high}/{step}"]
    return rng.choice([*shapes, f"{low},*/{step}", f"*/{step},{high}"])


def random_times(rng):
    """Half of them fall in the small hours, when clocks change."""
    hour = rng.choice(["0", "1", "2", "3", "23", "0-3", "0,23"]) if rng.random() < 0.5 else None
    return f"{rng.choice(['0', '30', random_field(rng, 0, 59)])} {hour or random_field(rng, 0, 23)}"


def random_days(rng):
    fields = [(1, 28), (1, 12), (0, 7)]
    return " ".join(random_field(rng, *ends) if rng.random() < 0.5 else "*" for ends in fields)


def random_calendar(rng, around, spread_days):
    """Some excluded dates stand alone and some are in runs, a few of them longer than a year."""
    excluded = set()
    for _ in range(rng.randint(0, 8)):
        first = around.date() + timedelta(rng.randint(-spread_days, spread_days))
        length = rng.choices([1, 4, 40, 600], [20, 8, 2, 1])[0]
        excluded.update(first + timedelta(step) for step in range(length))
    weekdays = rng.choice([None, WORKING_WEEK, tuple(rng.sample(WEEK, rng.randint(1, 6)))])
    return business_days(weekdays, tuple(excluded), rng.choice(["skip", "previous", "next"]))
