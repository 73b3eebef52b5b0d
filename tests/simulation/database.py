"""What is committed: the log, and the projection rows, kept as the ledger's transaction keeps them."""

from owed.instants import EARLIEST
from owed_ledger.model.record import Record
from owed_ledger.reading.offers import OnOffer
from owed_ledger.store.log import decode, encode
from owed_ledger.store.projections import record_row
from tests.decisions.desk import ListArchive
from tests.simulation.world import Violation


class Database(ListArchive):
    def __init__(self):
        super().__init__()
        self.rows = {}
        """By slot and period, made from the records as they were in the ledger's memory."""
        self.on_offer = {}
        self.places = {}
        """The job's name and the destination, by slot."""

    def write(self, book):
        for event in book.events:
            self.append((event.originator_id, event.originator_version, event.TOPIC, encode(event)))
        self._project(book)
        book.committed()

    def _project(self, book):
        if len(self.places) < len(book.slots):
            self.places = {number: (slot.job.name, slot.destination) for number, slot in book.slots.items()}
        records = [each for each in book.changed.values() if isinstance(each, Record)]
        for record in records:
            if record.id not in book.new:
                self.rows.pop((record.slot, record.period), None)
            self.on_offer.pop(record.id, None)
        for record in (each for each in records if each.count):
            if (record.slot, record.period) in self.rows:
                raise Violation("one answer for each period", f"{record.id} has the key of another record")
            self.rows[record.slot, record.period] = _, _, _, since, deadline, *_, run, agent = record_row(
                record
            )
            if run:
                is_attempt = record.state == "pending"
                self.on_offer[record.id] = OnOffer(run, record.slot, is_attempt, agent, deadline, since)

    def read_catalogue(self, after):
        for position, stored in enumerate(self.stored[after:], after + 1):
            if stored[0].startswith(("job/", "workspace/")):
                yield position, decode(*stored)

    def reference(self, job_id):
        job = self.aggregates[job_id]
        recorded = (each.last for n in job.slots.values() for each in self.records(n) if not each.manual)
        return max(job.versions[0].at, job.floor or EARLIEST, *recorded)
