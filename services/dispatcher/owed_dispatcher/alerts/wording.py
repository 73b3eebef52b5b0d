"""A digest as plain text of a bounded length. Apprise escapes it for each kind of receiver."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from owed.calendar import zone
from owed.instants import format_duration
from owed_dispatcher.alerts.deciding import Digest, Settled
from owed_ledger.reading.fates import Ending
from owed_ledger.reading.outbox import Message
from owed_ledger.reading.survey import Trouble

MOST_CHARACTERS = 1_900
"""Chat services cut a message at 2,000."""
_MOST_QUOTED_CHARACTERS = 120
_SECTION_FRAME_CHARACTERS = 60


def compose(digest: Digest, now: datetime) -> Message:
    new, standing = (sorted(some, key=lambda each: each.concern.period) for some in digest[:2])
    sections = [
        ("New", len(new), (_trouble(each, now) for each in new)),
        ("Settled", len(digest.settled), map(_settled, digest.settled)),
        ("Still waiting", len(standing), (_trouble(each, now) for each in standing)),
    ]
    left = [section for section in sections if section[1]]
    body = ""
    while left:
        room = (MOST_CHARACTERS - len(body)) // len(left) - _SECTION_FRAME_CHARACTERS
        body += "\n".join(_section(*left.pop(0), room)) + "\n\n"
    return Message("alert" if new or standing else "notice", _title(digest), body.strip())


def _title(digest: Digest) -> str:
    troubled = {(each.workspace, each.concern.job) for each in digest.new + digest.standing}
    settled = {(each.debt.workspace, each.debt.job) for each in digest.settled}
    parts = []
    if troubled:
        still = "" if digest.new else "still "
        parts.append(f"{_jobs(troubled)} {still}{'needs' if len(troubled) == 1 else 'need'} you")
    if settled:
        partly = any(each.fate.still_owed for each in digest.settled)
        parts.append(f"{_jobs(settled)} {'partly ' * partly}settled")
    return f"Owed: {'; '.join(parts)}"


def _jobs(jobs: set[tuple[str, str]]) -> str:
    return _place(*min(jobs)) if len(jobs) == 1 else f"{len(jobs):,} jobs"


def _section(heading: str, count: int, entries: Iterable[str], room: int) -> Iterator[str]:
    yield f"{heading}:"
    for shown, entry in enumerate(entries):
        if shown and len(entry) >= room:
            yield f"... and {count - shown:,} more: owed status"
            return
        yield entry if len(entry) < room else entry.partition("\n")[0][: room - 1]  # Never half a command.
        room -= len(entry) + 1
        room = max(room, 0)


def _trouble(trouble: Trouble, now: datetime) -> str:
    concern = trouble.concern
    periods = _when(concern.period, concern.timezone)
    if concern.count > 1:
        periods = f"{concern.count:,} periods from {periods}"
    notes = [
        ("still " if concern.kind == "slow" else "") + concern.state + _because(concern.reason),
        f"{format_duration(max(now, concern.period) - concern.period, most_units=2)} old",
        *(["effect uncertain"] if concern.uncertain else []),
    ]
    line = f"- {_place(trouble.workspace, concern.job, concern.destination)}, {periods}: {', '.join(notes)}"
    return f"{line}\n  {concern.command}" if concern.command else line


def _settled(settled: Settled) -> str:
    _, debt, fate = settled
    place = _place(debt.workspace, debt.job, debt.destination)
    line = f"- {place}, {_when(debt.first, debt.timezone)}: {_ending(fate.first)}"
    if fate.still_owed:
        return f"{line}. Still owed from {_when(fate.still_owed, debt.timezone)}"
    if debt.last > debt.first and fate.last:
        return f"{line}. Nothing is owed through {_when(debt.last, debt.timezone)}: {_ending(fate.last)}"
    return line


def _ending(ending: Ending) -> str:
    if ending.state == "completed":
        return "completed" + (f" by a {ending.trigger}" if ending.trigger in ("recovery", "retry") else "")
    return ending.state + (f" by {_quoted(ending.by)}" if ending.by else "") + _because(ending.reason)


def _place(workspace: str, job: str, destination: str = "default") -> str:
    place = job if destination == "default" else f"{job}/{destination}"
    return place if workspace == "default" else f"{place} in {workspace}"


def _when(period: datetime, timezone: str) -> str:
    local = period.astimezone(zone(timezone))
    return f"{local:%a %Y-%m-%d %H:%M}{f':{local:%S}' if local.second else ''} {local:%Z}"


def _because(reason: str | None) -> str:
    return f" ({_quoted(reason)})" if reason else ""


def _quoted(text: str) -> str:
    """Short and on one line, so it cannot pose as an entry. Some chats read `@name` even in plain text."""
    line = "".join(each if each.isprintable() else " " for each in text[:_MOST_QUOTED_CHARACTERS])
    cut = "..." if len(text) > _MOST_QUOTED_CHARACTERS else ""
    return " ".join(line.split()).replace("@", "@\N{ZERO WIDTH SPACE}") + cut
