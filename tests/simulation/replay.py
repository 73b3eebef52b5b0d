"""Replay equals live state: the running ledger beside one opened afresh from the events."""

from dataclasses import asdict

from owed.instants import TICK
from owed_ledger.store.projections import record_row
from tests.simulation.world import Violation


def compare_with_replay(database, book):
    fresh = database.open_ledger(book.now).book
    replayed_rows = {
        (slot, each.period): record_row(each) for slot in fresh.slots for each in database.records(slot)
    }
    for live, replayed in ((_memory(book), _memory(fresh)), (database.rows, replayed_rows)):
        for key in (*live, *replayed):
            if live.get(key) != replayed.get(key):
                raise Violation("replay equals live state", f"{key}: {live.get(key)} != {replayed.get(key)}")


def _memory(book):
    state = {name: asdict(workspace) for name, workspace in book.catalogue.workspaces.items()}
    for job in book.catalogue.jobs.values():
        versions = [(each.effective, each.until, each.removal, each.definition) for each in job.versions]
        state[job.id] = (job.version, job.slots, job.floor, job.pause, job.pins, versions)
        # A backfill can move the stored reference point, but only through time that has no periods.
        state[job.id, "reference"] = job.first_from(book.references[job.id] + TICK)
    state["partly released"] = {plan.id: asdict(plan) for plan in book.releasing()}
    for number, slot in book.slots.items():
        lines = ([slot.holder] if slot.holder else [], slot.waiters, slot.repeats)
        state[number] = ([[each.id for each in line] for line in lines], sorted(slot.inquiries))
        state.update((record.id, asdict(record)) for record in slot.held.values())
    return state
