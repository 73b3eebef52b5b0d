"""Whether a period may be run again. Each refusal names its rule and what to do."""

from owed.states import DISPOSED, IN_HAND
from owed_ledger.decisions.book import Book
from owed_ledger.decisions.slot import Slot
from owed_ledger.model.job import Job
from owed_ledger.model.obligation import Obligation
from owed_ledger.model.record import Record


def why_halted(book: Book, job: Job) -> str | None:
    if not (halt := book.catalogue.halt_of(job)):
        return None
    resume = (
        f"owed resume {job.name}" if halt.reason == "paused" else f"owed workspace resume {job.workspace}"
    )
    return f"nothing runs while {halt.reason}: `{resume}` first"


def why_not_owed(record: Record) -> str | None:
    if record.state == "completed":
        return "it is completed, and a completed period is final: `owed run JOB` makes an extra run"
    if decision := record.disposition:
        return (
            f"it is {record.state} (by {decision.by}: {decision.reason}), and a disposition stands"
            " until it is taken back: `owed reopen` first"
        )
    return None


def why_not_run(book: Book, slot: Slot, record: Record, *, reopening: bool = False) -> str | None:
    if record.manual:
        return "a manual run is never owed, so there is nothing to recover: `owed run JOB` makes another"
    if record.state in IN_HAND:
        return f"it is {record.state} already, and a period has one run at a time: wait, or `owed kill` it"
    if not (reopening and record.state in DISPOSED) and (closed := why_not_owed(record)):
        return closed
    return _why_not_repeat(book, record) or why_halted(book, slot.job)


def _why_not_repeat(book: Book, record: Record) -> str | None:
    if record.may_repeat(book.now):
        return None
    if isinstance(record, Obligation) and record.reported_stage and not record.uncertain:
        way_out = ", or --not-found if nothing is there" if record.stage == "ran" else ""
        return (
            f"it took effect (stage {record.stage}), and a confirmed effect is never repeated:"
            f" `owed reconcile` it with --found REF --stage {record.complete_at} once that is so{way_out}"
        )
    return (
        "it may have had its effect, and an uncertain effect is never repeated unless its attempt was"
        " idempotent and still is: `owed reconcile` it first"
    )
