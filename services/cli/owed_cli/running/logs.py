"""The one place where logging is set up."""

import json
import logging
from datetime import UTC, datetime

from owed.settings import Settings
from owed.terminal import printable
from owed_cli.output import choice, printable_lines

_PACKAGES = ("owed", "owed_scheduler", "owed_ledger", "owed_dispatcher", "owed_agent", "owed_console")


class _Lines(logging.Formatter):
    def __init__(self, service: str, as_json: bool) -> None:
        super().__init__()
        self._service, self._as_json = service, as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        entry = {
            "time": time.replace("+00:00", "Z"),
            "level": record.levelname.lower(),
            "service": self._service,
            "logger": record.name,
            "message": record.getMessage(),
        }
        if record.exc_info:
            entry["traceback"] = self.formatException(record.exc_info)
        if self._as_json:
            return json.dumps(entry)
        line = printable("{time} {level:7} {message}".format_map(entry))
        return f"{line}\n{printable_lines(entry['traceback'])}" if record.exc_info else line


def set_up_logging(settings: Settings, service: str) -> None:
    """Log to stderr. Libraries are heard only from warnings up: below that, some print addresses in full."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Lines(service, choice.json or settings.log_format == "json"))
    level = logging.getLevelNamesMapping()[settings.log_level.upper()]
    logging.basicConfig(level=max(level, logging.WARNING), handlers=[handler], force=True)
    logging.captureWarnings(True)
    for package in _PACKAGES:
        logging.getLogger(package).setLevel(level)
