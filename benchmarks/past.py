"""Making a ledger's past: the real `Keeper`, given ticks, claims and reports under a manual clock."""

import gc
import secrets
from contextlib import contextmanager
from datetime import timedelta
from uuid import uuid4

from benchmarks.installation import AGENT, job_files
from benchmarks.meters import Failed
from owed.clock import ManualClock
from owed.commands import ApplyJobs
from owed.envelope import Answer, Envelope
from owed.protocol import MOST_PER_MESSAGE, AgentMessage, Claim, Output, Presence, Report, Tick
from owed.results import Failure
from owed.settings import Settings
from owed_ledger.decisions.slot import Sender
from owed_ledger.inbox import Batch, FromAgent
from owed_ledger.keeper import Keeper
from owed_ledger.reading.access import Log, connect
from owed_ledger.reading.catalogue import FollowedCatalogue
from owed_ledger.reading.offers import new_offers
from owed_ledger.service import prepare

_SENDER = Sender("default", AGENT, "0123456789abcdef")
_PRESENCE = Presence("worker-host", MOST_PER_MESSAGE, MOST_PER_MESSAGE)
_STEP = timedelta(microseconds=1_234)


class Past:
    """Stands in for the scheduler, the dispatcher and one agent. Only the ledger writes."""

    def __init__(self, connection, start):
        self.connection, self._clock, self._start = connection, ManualClock(start), start
        self._log, self._catalogue = Log(connection), FollowedCatalogue()
        self._keeper = Keeper(self._log, self._clock, timedelta(days=30))
        self._position = 0

    def apply(self, jobs):
        for file in job_files(jobs):
            envelope = Envelope(
                id=uuid4().hex,
                expires=self._clock.now() + timedelta(minutes=1),
                workspace=_SENDER.workspace,
                actor="bench",
                reply_to=_SENDER.instance,
                command=ApplyJobs(owner=file.owner, jobs=file.jobs),
            )
            [(_, body)] = self._keep(envelope)
            if isinstance(result := Answer.model_validate_json(body).result, Failure):
                raise Failed(result.message)
        self._catalogue.refresh(self._log)
        self._position = self._log.head()

    def run(self, instant, names, outcome_of=lambda name: "succeeded"):
        """Tick these jobs at the instant, and carry out every run that follows."""
        self._clock.set(instant)
        jobs = self._catalogue.jobs_of(_SENDER.workspace)
        for start in range(0, len(names), MOST_PER_MESSAGE):
            ids = [jobs[name].id for name in names[start : start + MOST_PER_MESSAGE]]
            self._keep(Tick("tick", instant, self._start, ids))
            while self._position < self._log.head():
                offers, self._position = new_offers(self._log, self._position, MOST_PER_MESSAGE)
                if offers:
                    self._carry_out(offers, outcome_of)

    def _carry_out(self, offers, outcome_of):
        claims = [Claim(offer.run, secrets.token_hex(8)) for offer in offers]
        self._keep(FromAgent(_SENDER, AgentMessage(_SENDER.instance, _PRESENCE, claims=claims)))
        message = AgentMessage(_SENDER.instance)
        for offer, claim in zip(offers, claims, strict=True):
            outcome = outcome_of(self._catalogue.places[offer.slot].job.name)
            message.reports.append(Report(claim.run, claim.claim, outcome))
            if outcome != "succeeded":
                message.outputs.append(Output(claim.run, claim.claim, "connection refused\n"))
        self._keep(FromAgent(_SENDER, message))

    def _keep(self, letter):
        self._clock.set(self._clock.now() + _STEP)  # Real instants have microseconds, which take room.
        batch = Batch([letter])
        mail = self._keeper.keep(batch)
        if batch.unusable:
            raise Failed(f"the ledger set a message aside: {batch.unusable[0]}")
        return mail


@contextmanager
def open_past(database_url, start):
    prepare(Settings(database_url=database_url))
    thresholds = gc.get_threshold()
    gc.set_threshold(100_000)  # As the services do.
    try:
        with connect(database_url, "past") as connection:
            yield Past(connection, start)
    finally:
        gc.set_threshold(*thresholds)
