"""When a job has periods: cron expressions, time zones and business days."""

from owed.calendar.business import BusinessDays, business_days, holiday_dates
from owed.calendar.checks import check_roll
from owed.calendar.timetables import Timetable, timetable
from owed.calendar.zones import zone

__all__ = ["BusinessDays", "Timetable", "business_days", "check_roll", "holiday_dates", "timetable", "zone"]
