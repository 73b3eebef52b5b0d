"""From a crontab's entries to the text of a job file."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import tzlocal
from pydantic import ValidationError

from owed.calendar import zone
from owed.crontab.formats import USER_COLUMN, has_user_column
from owed.crontab.lines import Entry, Variable, read_lines, split_at_percent
from owed.crontab.names import job_name
from owed.crontab.variables import Variables
from owed.crontab.writing import job_file_text, job_text
from owed.errors import Invalid
from owed.fields import check_name
from owed.jobfile.causes import cause_of
from owed.jobfile.source import Problem, read_text, refusal
from owed.jobs import JobDefinition
from owed.terminal import printable

MOST_CRONTAB_BYTES = 2**20
MOST_JOB_FILE_CHARACTERS = 8_000_000
"""Every job repeats the variables above it, so a small crontab can ask for a very large job file."""

_MOST_DESCRIPTION_CHARACTERS = 2_000
_MAIL_OPTIONS = re.compile(r"^(?:-[nq][ \t]+)+")
_UNREADABLE = "not imported: this is neither NAME=value nor five time fields (or a macro) and a command"
_CUT = (
    "cron cuts this command at its first bare % and gives it the rest as input, and so does this job."
    " If the % was meant for the command, put `stdin` back into `command`"
)
_BACKSLASHES = "a doubled backslash is kept as written, but some crons halve it before the shell sees it"


@dataclass(frozen=True)
class Imported:
    job_file: str
    notes: list[str]
    """What did not carry over as it stood, each as `file:line: cause`. The job file has them as comments."""


def import_crontab(
    path: Path, *, agent: str, timezone: str | None = None, system: bool | None = None
) -> Imported:
    """`timezone` defaults to the host's. `system` says whether the file has a user column."""
    check_name(agent)
    crontab = read_lines(read_text(path, MOST_CRONTAB_BYTES))
    system = has_user_column(path, crontab) if system is None else system
    work = _Import(path, agent, zone(timezone or _host_zone()).key, system)
    work.notes += [Problem(line, "", _UNREADABLE) for line in crontab.unreadable_lines]
    for item in crontab.items:
        work.take(item)
    if not work.jobs:
        raise refusal(str(path), [Problem(1, "", "the file has no entry that can become a job"), *work.notes])
    notes = [printable(f"{path}:{line}: {cause}") for line, _, cause in sorted(work.notes)]
    return Imported(job_file_text(path, agent, work.users_by_agent, work.jobs, notes), notes)


def _host_zone() -> str:
    try:
        return zone(tzlocal.get_localzone_name() or "UTC").key
    except (LookupError, ValueError, OSError):
        raise Invalid("cannot tell this host's time zone; name it with --timezone") from None


@dataclass
class _Import:
    path: Path
    agent: str
    timezone: str
    system: bool
    variables: Variables = field(default_factory=Variables)
    notes: list[Problem] = field(default_factory=list)
    jobs: list[str] = field(default_factory=list)
    characters: int = 0
    names: Counter[str] = field(default_factory=Counter)
    users_by_agent: dict[str, str] = field(default_factory=dict)

    def take(self, item: Variable | Entry) -> None:
        try:
            notes = self.variables.set(item) if isinstance(item, Variable) else self._add_job(item)
        except ValidationError as error:
            first = error.errors()[0]
            key = f"{first['loc'][-1]}: " if first["loc"] else ""
            notes = [f"not imported: {key}{cause_of(first)}"]
        except Invalid as error:
            notes = [f"not imported: {error}"]
        self.notes += [Problem(item.line, "", note) for note in notes]
        if self.characters > MOST_JOB_FILE_CHARACTERS:
            cause = f"the job file would pass the limit of {MOST_JOB_FILE_CHARACTERS:,} characters"
            raise refusal(str(self.path), [Problem(item.line, "", cause)])

    def _add_job(self, entry: Entry) -> list[str]:
        if entry.schedule == "@reboot":
            raise Invalid("@reboot has no periods; keep it in cron, or make it a systemd service")
        user, written = self._split_user(entry)
        if written.startswith(("* ", "*\t", "? ")):
            raise Invalid("there are more than five time fields")
        command, stdin = split_at_percent(_MAIL_OPTIONS.sub("", written))
        agent = f"{self.agent}-{user}" if user else self.agent
        timezone = self.variables.values.get("CRON_TZ") or self.timezone
        job = {
            "description": printable(" ".join(entry.comment.split()))[:_MOST_DESCRIPTION_CHARACTERS],
            "schedule": entry.schedule,
            "timezone": timezone,
            "supersede": True,
            "agent": agent,
            "command": command if command.rstrip(" \t").endswith("\\") else command.rstrip(" \t"),
            "stdin": stdin,
            **self.variables.job_keys(),
        }
        job = {key: value for key, value in job.items() if value or key == "command"}
        JobDefinition.model_validate(job)
        name = job_name(command, (self.path.name, agent, entry.schedule, written.rstrip(" \t")))
        self.names[name] += 1
        if self.names[name] > 1:
            name = f"{name}-{self.names[name]}"
        self.jobs.append(job_text(name, job))
        self.characters += len(self.jobs[-1])
        if user:
            self.users_by_agent[agent] = user
        doubts = {_CUT: stdin is not None, _BACKSLASHES: "\\\\" in command}
        return [f"{name}: {note}" for note, applies in doubts.items() if applies]

    def _split_user(self, entry: Entry) -> tuple[str | None, str]:
        if not self.system:
            return None, entry.rest
        if column := USER_COLUMN.fullmatch(entry.rest):
            return column[1], column[2]
        raise Invalid("in the system format, a user's name and then a command follow the schedule")
