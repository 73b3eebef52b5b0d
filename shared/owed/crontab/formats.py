"""Tells the system format, which has a user column, from a user's own crontab."""

import re
from pathlib import Path

from owed.crontab.lines import Crontab
from owed.jobfile.source import Problem, refusal

USER_COLUMN = re.compile(r"([A-Za-z0-9_][A-Za-z0-9_.@-]*)[ \t]+([^ \t].*)")


def has_user_column(path: Path, crontab: Crontab) -> bool:
    """Decide from where the file lies, or from evidence in it that points only one way.

    A wrong guess would run a user's name as a command, or a command's first word as a user.
    """
    place = path.absolute()
    if place == Path("/etc/crontab") or place.parent.name == "cron.d":
        return True
    if place.is_relative_to("/var/spool/cron"):
        return False
    columns = [(entry, USER_COLUMN.fullmatch(entry.rest)) for entry in crontab.entries]
    evidence = set(crontab.headings_with_user)
    for _, column in columns:
        if column is None or column[1] == "root":
            evidence.add(column is not None)
    candidates = [(entry, column[1]) for entry, column in columns if column]
    if not candidates:
        return False
    if len(evidence) == 1:
        return evidence.pop()
    entry, word = candidates[0]
    cause = (
        f"cannot tell whether {word[:40]!r} is a user or the start of the command; pass --system if the"
        " file has a user column, as /etc/crontab has, or --user if it came from `crontab -l`"
    )
    raise refusal(str(path), [Problem(entry.line, "", cause)])
