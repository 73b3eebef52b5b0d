"""Turns a crontab into a job file, reading it as cron does."""

from owed.crontab.importer import Imported, import_crontab

__all__ = ["Imported", "import_crontab"]
