"""The ledger as a list: recorded and derived periods, merged in the order of time and then of slot."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from heapq import merge
from operator import itemgetter
from typing import TypeVar

from owed.commands import Selection
from owed.errors import Invalid
from owed.instants import TICK
from owed.states import OWED
from owed.views import Page, PeriodRow
from owed_ledger.model.catalogue import Window
from owed_ledger.reading.catalogue import reference_points
from owed_ledger.reading.entries import Entry, derived
from owed_ledger.reading.paging import Position, check_limit, first_page, read_cursor
from owed_ledger.reading.records import Records
from owed_ledger.reading.snapshot import Snapshot

T = TypeVar("T")

_ORDER = itemgetter(0, 1)
_FEW_SLOTS = 100


@dataclass(frozen=True, slots=True)
class Listing:
    selection: Selection
    owed_only: bool = False
    expand: bool = True
    newest_first: bool = False


def periods(
    snapshot: Snapshot, workspace: str, listing: Listing, cursor: str | None, limit: int
) -> Page[PeriodRow]:
    check_limit(limit)
    if not snapshot.matching(workspace, listing.selection.job):
        return Page[PeriodRow](items=[])  # An empty workspace is no mistake of the caller's.
    found = entries(snapshot, workspace, listing, read_cursor(cursor), limit)
    page, following = first_page(found, limit, lambda entry: (entry.period, str(entry.slot)))
    places = snapshot.catalogue.places
    return Page[PeriodRow](items=[entry.row(places[entry.slot]) for entry in page], next=following)


def entries(
    snapshot: Snapshot, workspace: str, listing: Listing, after: Position | None, expected: int
) -> Iterator[Entry]:
    """Lazily, for a caller that will take about `expected` of them."""
    places, newest_first = snapshot.catalogue.places, listing.newest_first
    windows = {each.slot: each for each in snapshot.catalogue.select(workspace, listing.selection)}
    left = {slot: _rest(window, after, newest_first) for slot, window in windows.items()}
    states = set(listing.selection.states)
    if listing.owed_only and not (states := set(OWED & (states or OWED))):
        return iter(())

    def pieces(entry: Entry) -> Iterable[Entry]:
        version, rest = places[entry.slot].job.numbered(entry.job_version), left[entry.slot]
        if listing.expand:
            part = entry.within(rest.start, rest.end, version)
            return part.one_by_one(version.timetable, newest_first=newest_first) if part else ()
        # A gap that is not expanded is listed once: on the page that its first period falls on.
        part = entry.within(windows[entry.slot].start, windows[entry.slot].end, version)
        return [part] if part and rest.start <= part.period < rest.end else ()

    def in_order(stream: Iterable[Entry]) -> Iterator[Entry]:
        for cluster in _clusters(stream, newest_first):
            yield from merge(*map(pieces, cluster), key=_ORDER, reverse=newest_first)

    records = Records(snapshot.connection, states, owed_only=listing.owed_only, newest_first=newest_first)

    def recorded(slots: list[int]) -> Iterable[Iterable[Entry]]:
        return map(in_order, records.of([left[slot] for slot in slots], expected))

    if len(left) <= _FEW_SLOTS:
        streams = list(recorded(list(left)))
    else:
        edges = [(instant, slot, slot) for instant, slot in records.edges(list(left.values()))]
        streams = _on_demand(edges, recorded, expected, newest_first)
    unwritten = [
        (min(each.last, rest.end) if newest_first else max(each.period, rest.start), each.slot, each)
        for each in _derived(snapshot, windows)
        if (rest := left.get(each.slot)) and (not states or each.state in states)
    ]
    streams += _on_demand(unwritten, lambda batch: map(pieces, batch), expected, newest_first)
    return (each for each in merge(*streams, key=_ORDER, reverse=newest_first) if each.periods)


def _on_demand(
    sources: list[tuple[datetime, int, T]],
    read: Callable[[list[T]], Iterable[Iterable[Entry]]],
    expected: int,
    newest_first: bool,
) -> list[Iterable[Entry]]:
    """Streams that each read a batch of sources, but only once the listing has come to its first one.

    Each opens with an entry of no periods, which holds its place in the merge.
    """

    def stream(batch: list[tuple[datetime, int, T]]) -> Iterator[Entry]:
        instant, slot, _ = batch[0]
        yield Entry(instant, slot, instant, 0, "unrecorded", 0)
        yield from merge(*read([source for _, _, source in batch]), key=_ORDER, reverse=newest_first)

    sources.sort(key=_ORDER, reverse=newest_first)
    size = max(expected + 1, _FEW_SLOTS)
    return [stream(sources[at : at + size]) for at in range(0, len(sources), size)]


def _rest(window: Window, after: Position | None, newest_first: bool) -> Window:
    """What the pages so far have left of the window."""
    if after is None:
        return window
    instant, slot = after
    if not slot.isdigit():
        raise Invalid("that is not a cursor of a list of periods: pass the `next` of the page before")
    if newest_first:
        return window._replace(end=min(window.end, instant + TICK * (window.slot < int(slot))))
    return window._replace(start=max(window.start, instant + TICK * (window.slot <= int(slot))))


def _clusters(stream: Iterable[Entry], newest_first: bool) -> Iterator[list[Entry]]:
    """Each automatic record with the manual runs that follow it in time, since those may lie inside it."""
    cluster: list[Entry] = []
    for entry in stream:
        if not (newest_first or entry.manual):
            yield cluster
            cluster = []
        cluster.append(entry)
        if newest_first and not entry.manual:
            yield cluster
            cluster = []
    yield cluster


def _derived(snapshot: Snapshot, windows: dict[int, Window]) -> Iterator[Entry]:
    catalogue = snapshot.catalogue
    jobs = {catalogue.places[slot].job for slot in windows}
    references = reference_points(snapshot.connection, [job.id for job in jobs])
    for job in jobs:
        yield from derived(job, references.get(job.id), snapshot.now, catalogue.halt_of(job))
