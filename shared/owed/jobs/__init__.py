"""A job's definition: what a job file, the API and the ledger agree on.

The ledger reads stored definitions again for ever, so no rule here depends on today's date, and the rules
that ask a library (schedule, zone, holidays) are skipped under the validation context `STORED`.
"""

from owed.jobs.days import Calendar, Weekday
from owed.jobs.definition import STORED
from owed.jobs.destination import Destination
from owed.jobs.job import CatchUp, JobDefinition
from owed.jobs.short_form import DEFAULT_DESTINATION

__all__ = ["DEFAULT_DESTINATION", "STORED", "Calendar", "CatchUp", "Destination", "JobDefinition", "Weekday"]
