"""What an agent is told when its claim wins. What to deliver is the period's; how, is today's."""

from datetime import timedelta

from owed.protocol import Command, Grant
from owed_ledger.decisions.book import Book
from owed_ledger.decisions.slot import Slot
from owed_ledger.model.obligation import Obligation, operation_key

LONGEST_RECONCILIATION = timedelta(minutes=10)
"""Where the destination has no `timeout`."""


def grant(book: Book, slot: Slot, obligation: Obligation, claim: str, *, reconcile: bool = False) -> Grant:
    job, period = slot.job, obligation.period
    version = job.numbered(obligation.job_version)
    if reconcile:
        how = job.delivery(slot.destination, book.now)[1]
    else:  # A grant that is asked for again must still be the attempt on record, whatever was edited since.
        how = job.numbered(obligation.attempts[-1].job_version).definition.destinations[slot.destination]
    timeout = how.timeout or (LONGEST_RECONCILIATION if reconcile else None)
    if limit := book.catalogue.workspaces[job.workspace].run_time_limit:
        timeout = min(timeout or limit, limit)
    task = how.reconcile if reconcile else how.handler or how.command
    assert task is not None
    command = None
    if how.command:
        command = Command(task, how.shell, how.cwd, None if reconcile else how.stdin, how.env, how.env_file)
    previous = version.timetable.last_before(period)
    if previous and previous < version.effective and version.number > 1:
        previous = job.last_before(period) or previous
    return Grant(
        claim=claim,
        job=job.name,
        destination=slot.destination,
        period=period,
        period_date=period.astimezone(version.timetable.zone).date(),
        previous_period=previous,
        trigger=obligation.trigger or "recovery",
        attempt=len(obligation.attempts),
        operation_key=operation_key(job.id, slot.destination, period),
        delayed=obligation.delayed,
        content_version=obligation.content_version,
        params=version.definition.params,
        timeout_seconds=timeout.total_seconds() if timeout else None,
        handler=None if command else task,
        command=command,
        reconcile=reconcile,
        reference=obligation.reference,
    )
