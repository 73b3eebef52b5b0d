"""Group commit: decide a batch in memory, then write its events and projections in one transaction."""

import logging
import time
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import psycopg

from owed.broker.topology import agent_replies, console_replies
from owed.clock import Clock
from owed.envelope import Answer, Envelope
from owed.errors import Unavailable
from owed.protocol import REPLY_CODEC, LedgerReply, Presence, Tick
from owed.results import Failure, Result
from owed_ledger.decisions.book import Book
from owed_ledger.decisions.ledger import Ledger
from owed_ledger.decisions.slot import Sender
from owed_ledger.inbox import Batch, FromAgent, Letter
from owed_ledger.model.catalogue import Catalogue
from owed_ledger.model.job import Job
from owed_ledger.model.workspace import Workspace
from owed_ledger.reading.catalogue import FollowedCatalogue, reference_points
from owed_ledger.store import notes, projections
from owed_ledger.store.archive import StoredArchive
from owed_ledger.store.database import CATALOGUE_CHANNEL, LOG_IN_USE
from owed_ledger.store.log import Log
from owed_ledger.store.notes import Unusable

logger = logging.getLogger("owed")

_DEAF_SECONDS = 10
_TIDY_SECONDS = 60
_MOST_GRANT_BYTES = 8 * 2**20

# Every query of the ledger names its rows, and must stay quick whatever the statistics say. A commit is
# durable even on a server that is set otherwise; a stricter setting, for replicas, is left alone.
_SESSION = """
SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off; SET enable_bitmapscan = off;
SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'
"""

Mail = list[tuple[str, bytes]]
"""Replies, each with its queue."""


@dataclass(slots=True)
class _Decided:
    mail: Mail = field(default_factory=list)
    answers: dict[str, bytes] = field(default_factory=dict)
    presence: dict[Sender, Presence] = field(default_factory=dict)


class Keeper:
    """Owns the ledger's connection, which must hold the ledger's lock. It runs on one thread."""

    def __init__(self, log: Log, clock: Clock, output_retention: timedelta) -> None:
        self._log, self._connection, self._clock = log, log.connection, clock
        self._output_retention = output_retention
        self._shunned: set[str] = set()
        self._tidied_at = time.monotonic()
        self._connection.execute(_SESSION)
        self._log_in_use = self._connection.execute(LOG_IN_USE).fetchone()
        self._load()

    def next_alarm(self) -> datetime:
        return self._ledger.next_alarm()

    def keep(self, batch: Batch) -> Mail:
        """Decide and commit. Only then may the replies go out."""
        batch.letters[:0] = self._ledger.unfinished()
        # The query also shows that this ledger has not been deposed, where a batch writes nothing.
        if self._projections != self._projections_in_use():
            self._take_up(self._ledger.book.catalogue)
        decided = self._decide_around_faults(batch)
        self._commit(decided, batch.unusable)
        outbox = self._ledger.outbox
        self._ledger.book.committed()
        self._heard_at = time.monotonic()
        if self._heard_at - self._tidied_at > _TIDY_SECONDS:
            self._tidied_at = self._heard_at
            notes.forget_old(self._connection, outbox.now, self._output_retention)
        replies = [
            (agent_replies(*to), body) for to, reply in outbox.replies.items() for body in _encoded(reply)
        ]
        return replies + decided.mail

    def _load(self) -> None:
        """Read the jobs and what is under way. The rest of the log is not touched."""
        catalogue = FollowedCatalogue()
        catalogue.refresh(self._log)
        self._take_up(catalogue)

    def _take_up(self, catalogue: Catalogue) -> None:
        """Read all that the projections say. The catalogue comes from events alone, so it outlasts them."""
        self._check_not_restored()
        self._projections, archive = self._projections_in_use(), StoredArchive(self._log)
        [(identity,)] = self._connection.execute("SELECT id FROM identity")
        book = Book(catalogue, archive, identity)
        book.references = reference_points(self._connection)
        self._head = self._log.head()
        book.now = max(archive.time_of(self._head), self._clock.now())
        self._ledger = Ledger(book, self._shunned)
        self._ledger.restore(archive.under_way(), archive.oldest_debts())
        self._heard_at = time.monotonic()

    def _check_not_restored(self) -> None:
        if self._connection.execute(LOG_IN_USE).fetchone() != self._log_in_use:
            raise Unavailable("the database was restored from a backup")

    def _projections_in_use(self) -> object:
        """This changes when a replay puts its projections in place."""
        return self._connection.execute(
            "SELECT to_regnamespace(%s)::oid", (projections.LIVE_SCHEMA,)
        ).fetchone()

    def _decide_around_faults(self, batch: Batch) -> _Decided:
        """A bug met by one message or one job must not stop the others: start again without it."""
        failed: dict[str, Result] = {}
        while True:
            ledger, decided, letter = self._ledger, _Decided(), None
            try:
                ledger.begin(self._clock.now())
                if time.monotonic() - self._heard_at > _DEAF_SECONDS:
                    ledger.renew_leases()
                for letter in batch.letters:
                    self._decide(letter, decided, failed)
                letter = None
                ledger.finish()
                return decided
            except psycopg.Error:
                raise
            except Exception as fault:
                logger.exception("ledger: a fault while deciding about %s", ledger.at_work_on or "a message")
                self._shun(batch, letter, ledger.at_work_on, fault, failed)
                self._load()

    def _shun(
        self,
        batch: Batch,
        letter: Letter | None,
        culprit: str | None,
        fault: Exception,
        failed: dict[str, Result],
    ) -> None:
        cause = f"a fault in the ledger, see its log: {type(fault).__name__}"
        if culprit:  # A job's periods now show as unrecorded, until the ledger starts again.
            self._shunned.add(culprit)
            batch.unusable.append(Unusable(culprit.split("/")[1], culprit, cause, 0, ""))
        elif isinstance(letter, Envelope):
            failed[letter.id] = Failure(code="error", message=f"nothing was changed: {cause}")
        elif isinstance(letter, FromAgent):
            batch.letters.remove(letter)
            batch.unusable.append(
                Unusable(letter.sender.workspace, f"agent {letter.sender.agent}", cause, 0, "")
            )
        else:
            raise fault

    def _decide(self, letter: Letter, decided: _Decided, failed: dict[str, Result]) -> None:
        if isinstance(letter, Tick):
            self._ledger.tick(letter)
        elif isinstance(letter, FromAgent):
            self._ledger.hear(letter.sender, letter.message)
            if letter.message.presence:
                decided.presence[letter.sender] = letter.message.presence
        else:
            body = decided.answers.get(letter.id) or notes.answer_to(self._connection, letter.id)
            if not body:
                if not (result := failed.get(letter.id) or self._ledger.obey(letter)):
                    return
                body = Answer(id=letter.id, result=result).model_dump_json().encode()
                if not (isinstance(result, Failure) and result.code == Unavailable.code):
                    decided.answers[letter.id] = body
            decided.mail.append((console_replies(letter.reply_to), body))

    def _commit(self, decided: _Decided, unusable: list[Unusable]) -> None:
        book, outbox, connection = self._ledger.book, self._ledger.outbox, self._connection
        for sender, report in outbox.strays:
            cause = "a report of an attempt that the ledger does not know"
            unusable.append(Unusable(sender.workspace, f"agent {sender.agent}", cause, 0, repr(report)))
        if not (book.events or decided.answers or decided.presence or outbox.outputs or unusable):
            return
        with connection.transaction():
            if book.events:  # The log first: a replay locks it to keep the projections still.
                self._log.append(book.events, after=self._head)
                self._check_not_restored()  # The append may have waited for a restore, and left a hole.
                projections.delete(
                    connection, (each for each in book.changed.values() if each.id not in book.new)
                )
                projections.insert(connection, book.changed.values())
                if any(isinstance(each, (Job, Workspace)) for each in book.changed.values()):
                    connection.execute(f"NOTIFY {CATALOGUE_CHANNEL}")
            notes.keep_answers(connection, decided.answers, book.now)
            notes.keep_outputs(connection, outbox.outputs, book.now)
            notes.keep_presence(connection, decided.presence, book.now)
            notes.set_aside(connection, unusable, book.now)
        self._head += len(book.events)


def _encoded(reply: LedgerReply) -> list[bytes]:
    """Nothing if it says nothing, and in parts if the broker would refuse it whole."""
    if not (reply.grants or reply.refusals or reply.noted or reply.reported or reply.stop):
        return []
    body = REPLY_CODEC.encode(reply)
    if len(body) <= _MOST_GRANT_BYTES or len(reply.grants) < 2:
        return [body]
    half = len(reply.grants) // 2
    rest, reply.grants = LedgerReply(reply.ledger, reply.at, reply.grants[half:]), reply.grants[:half]
    return _encoded(reply) + _encoded(rest)
