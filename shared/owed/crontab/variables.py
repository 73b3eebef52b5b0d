"""What a crontab's variables mean for the entries below them."""

import re
from dataclasses import dataclass, field

from owed.crontab.lines import Variable
from owed.errors import Invalid
from owed.jobs.destination import check_variable

_CRON_DEFAULTS = {"SHELL": "/bin/sh", "PATH": "/usr/bin:/bin"}
_SECRET_NAME = re.compile(r"PASS|SECRET|TOKEN|CREDENTIAL|(API|ACCESS|PRIVATE)_?KEY|_KEY$|_PWD$", re.I)
_SECRET_URL = re.compile(r"://[^/@:\s]*:[^/@\s]+@")
_NOTES = {
    "MAILTO": "MAILTO does not carry over: Owed mails no output. Read it with `owed logs`, and name"
    " receivers of alerts in `notify`",
    "CRON_TZ": "CRON_TZ sets the zone of the jobs below, as in cronie. Debian's cron ignores it: if this file"
    " ran there, they ran in the host's zone",
    "TZ": "TZ reaches the commands but, as in cron, does not move the schedule; `timezone` does",
    "RANDOM_DELAY": "RANDOM_DELAY becomes `jitter`, a fixed offset for each job",
}


@dataclass
class Variables:
    values: dict[str, str] = field(default_factory=lambda: dict(_CRON_DEFAULTS))

    def set(self, variable: Variable) -> list[str]:
        """Take a variable in, and say what its author should know. No note repeats a value."""
        name, value = variable.name, variable.value
        if name == "LOGNAME":
            return ["not imported: cron does not let a crontab set LOGNAME"]
        try:
            check_variable(name)
        except Invalid as error:
            return [f"not imported: {error}"]
        self.values[name] = value
        notes = [_NOTES[name]] if value and name in _NOTES else []
        if re.search(r"\$[A-Za-z_{(]|(^|:)~|\s#", value):
            notes.append(f"{name} is kept as written: in a variable, cron gives no meaning to $, ~ or #")
        if value and (_SECRET_NAME.search(name) or _SECRET_URL.search(value)):
            notes.append(
                f"{name} looks like a secret, and `env` is recorded for ever: move it to an `env_file`"
                " before you apply this file"
            )
        return notes

    def job_keys(self) -> dict[str, object]:
        """The keys that make a command start as it does under cron."""
        keys: dict[str, object] = {
            "shell": self.values["SHELL"] or _CRON_DEFAULTS["SHELL"],
            "cwd": self.values.get("HOME") or "~",
            "env": dict(self.values),
        }
        if (minutes := self.values.get("RANDOM_DELAY", "0")) not in ("", "0"):
            keys["jitter"] = f"{minutes}m"
        return keys
