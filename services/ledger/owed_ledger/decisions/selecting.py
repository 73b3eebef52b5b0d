"""Carrying out one operator's decision on each period of a selection."""

from collections.abc import Callable, Collection, Sequence

from owed.commands import OnPeriods, Selection
from owed.errors import Invalid, NotFound, Refused
from owed.fields import is_pattern
from owed.instants import EARLIEST, TICK, format_instant, parse_instant
from owed.results import MOST_ROWS, PeriodChange, PeriodChanges
from owed.states import State
from owed_ledger.decisions.book import Book
from owed_ledger.decisions.gaps import Piece, detach, piece_of
from owed_ledger.decisions.periods import record_due
from owed_ledger.decisions.slot import Slot
from owed_ledger.decisions.turns import end_overdue
from owed_ledger.model.catalogue import Window
from owed_ledger.model.record import Record

Rule = Callable[[Piece], str | None]
"""Says why the decision is refused for these periods, and what to do instead. None permits it."""
Action = Callable[[Slot, Record], None]


def windows_of(book: Book, workspace: str, selection: Selection) -> list[Window]:
    """The selection's windows, with all that is due in them on record."""
    windows = book.catalogue.select(workspace, selection)
    bring_up_to_date(book, windows)
    return windows


def bring_up_to_date(book: Book, windows: Sequence[Window]) -> None:
    for job in dict.fromkeys(book.slots[window.slot].job for window in windows):
        record_due(book, job)
    for window in windows:
        end_overdue(book, book.slots[window.slot])


def pieces_in(
    book: Book, windows: Sequence[Window], states: Collection[State] | None, *, manual: bool = False
) -> list[Piece]:
    bounds = {slot: (start, end) for slot, start, end in windows}
    records = (record for record in book.records(windows, states) if manual or not record.manual)
    pieces = (piece_of(book.slots[record.slot], record, *bounds[record.slot]) for record in records)
    return [piece for piece in pieces if piece]


def decide_each(
    book: Book,
    workspace: str,
    command: OnPeriods,
    states: Collection[State],
    rule: Rule,
    action: Action,
    *,
    manual: bool = False,
) -> PeriodChanges:
    """`states` are those that a range means unless it names others. `manual` lets it mean manual runs too."""
    windows = windows_of(book, workspace, command)
    single = command.period is not None and not is_pattern(command.job)
    if single:
        pieces = [_the_one(book, command, windows)]
    else:
        pieces = pieces_in(book, windows, command.states or states, manual=manual)
    result = PeriodChanges(dry_run=command.dry_run)
    for piece in pieces:
        record, refusal = piece.record, rule(piece)
        if refusal and single:
            raise Refused(f"{piece.slot.label} {format_instant(piece.first)}: {refusal}")
        if not refusal and not command.dry_run:
            record = detach(book, piece)
            action(piece.slot, record)
        tally(result, piece, record.state, refusal)
    return result


def tally(result: PeriodChanges, piece: Piece, state: State | None, refusal: str | None = None) -> None:
    if refusal:
        result.refused += piece.count
    else:
        result.changed += piece.count
    if len(result.periods) < MOST_ROWS:
        row = PeriodChange(
            job=piece.slot.job.name,
            destination=piece.slot.destination,
            period=piece.first,
            last=piece.last if piece.count > 1 else None,
            count=piece.count,
            state=state,
            refusal=refusal,
            timezone=piece.slot.job.latest.definition.timezone,
        )
        result.periods.append(row)


def _the_one(book: Book, command: OnPeriods, windows: list[Window]) -> Piece:
    assert command.period is not None
    job, pieces = book.slots[windows[0].slot].job, pieces_in(book, windows, None, manual=True)
    if len(pieces) > 1:
        names = ", ".join(piece.slot.destination for piece in pieces)
        raise Invalid(f"{job.name} has several destinations: name one with -d ({names})")
    if pieces and command.states and pieces[0].record.state not in command.states:
        raise Refused(
            f"{job.name} {command.period} is {pieces[0].record.state}, which is not a state you named"
        )
    if pieces:
        return pieces[0]
    instant = parse_instant(command.period, job.zone)
    if windows[0].start > book.now and job.first_from(windows[0].start) == windows[0].start:
        raise NotFound(f"{job.name} {command.period} has not come yet")
    if windows[0].end <= (began := job.version_at(EARLIEST).effective):
        raise NotFound(
            f"{job.name} began at {format_instant(began.replace(microsecond=0))}, and owes nothing earlier:"
            f" `owed plan create {job.name} --backfill --from {command.period}` reaches back"
        )
    near = [
        format_instant(each) for each in (job.last_before(instant), job.first_from(instant + TICK)) if each
    ]
    raise NotFound(f"{job.name} has no period at {command.period}; the nearest: {', '.join(near) or 'none'}")
