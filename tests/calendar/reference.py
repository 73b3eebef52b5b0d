"""A slow, plain statement of the rules, which shares no code with the calendar and does without croniter."""

from datetime import UTC, datetime, timedelta
from importlib.resources import files
from zoneinfo import ZoneInfo

MINUTE, DAY = timedelta(minutes=1), timedelta(days=1)


def load_zone(name):
    with files("tzdata").joinpath(f"zoneinfo/{name}").open("rb") as file:
        return ZoneInfo.from_file(file)


def field_values(text, lowest, highest):
    found = set()
    for item in text.split(","):
        span, _, step = item.partition("/")
        ends = [lowest, highest] if span == "*" else [int(end) for end in span.split("-")]
        found.update(range(ends[0], ends[-1] + 1, int(step or 1)))
    return found


def day_rule(schedule, days=None):
    """Whether a date has periods. Reads numbers, ranges and steps only."""
    _, _, date_text, month_text, weekday_text = schedule.split()
    dates, months = field_values(date_text, 1, 31), field_values(month_text, 1, 12)
    weekdays = {weekday % 7 for weekday in field_values(weekday_text, 0, 7)}
    combine = all if "*" in (date_text[0], weekday_text[0]) else any

    def scheduled(day):
        return day.month in months and combine([day.day in dates, day.isoweekday() % 7 in weekdays])

    def included(day):
        return day.weekday() in days.weekdays and day not in days.excluded

    def rolled(day):
        if not included(day):
            return False
        sources = [day]
        if days.roll != "skip":
            step = DAY if days.roll == "previous" else -DAY
            while not included(sources[-1] + step):
                sources.append(sources[-1] + step)
        return any(map(scheduled, sources))

    return rolled if days else scheduled


def clock_readings(zone_name, start, end):
    """Each minute with what the wall clock shows, from two days early so that a repeat is known as one."""
    zone, first = load_zone(zone_name), start - 2 * DAY
    instants = [first + step * MINUTE for step in range((end - first) // MINUTE)]
    return [(instant, instant.astimezone(zone).replace(tzinfo=None)) for instant in instants]


def walk(schedule, readings, start, days=None):
    """Wake at every minute as a cron daemon does, remembering the furthest that the clock has been."""
    minute_text, hour_text = schedule.split()[:2]
    minutes, hours = field_values(minute_text, 0, 59), field_values(hour_text, 0, 23)
    fixed_time, has_periods = "*" not in (minute_text[0], hour_text[0]), day_rule(schedule, days)

    def matches(wall):
        return wall.minute in minutes and wall.hour in hours and has_periods(wall.date())

    periods, furthest = [], readings[0][1]
    for instant, wall in readings:
        due = not fixed_time and matches(wall)
        while fixed_time and furthest < wall:
            furthest += MINUTE
            due = due or matches(furthest)
        if due and instant >= start:
            periods.append(instant)
    return periods


def days_of_change(zone_name, year):
    """The midnights in UTC after which the zone's offset changes within a day."""
    zone, first = load_zone(zone_name), datetime(year, 1, 1, tzinfo=UTC)
    days = [first + step * DAY for step in range(366)]
    return [
        day for day in days if day.astimezone(zone).utcoffset() != (day + DAY).astimezone(zone).utcoffset()
    ]
