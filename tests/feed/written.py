"""A log written event by event, for what is hard to bring about through the ledger."""

from collections import Counter
from datetime import UTC, datetime, timedelta

from owed.events import JobDefined, RunClaimed, WorkspaceConfigured
from owed.jobs import JobDefinition
from owed_ledger.model.record import obligation_id
from owed_ledger.store.log import Log

START = datetime(2025, 9, 1, tzinfo=UTC)
DEFINITION = JobDefinition.model_validate({"schedule": "* * * * *", "agent": "local", "command": "true"})


def restore_in_place(connection, through):
    """What `pg_restore --clean` does to the log: a new table, with the events up to a position."""
    with connection.transaction():
        connection.execute("ALTER TABLE events RENAME TO lost")
        connection.execute("CREATE TABLE events (LIKE lost INCLUDING ALL)")
        connection.execute("INSERT INTO events SELECT * FROM lost WHERE notification_id <= %s", (through,))


class WrittenLog:
    def __init__(self, connection):
        self.connection = connection
        self.log = Log(connection)
        self._versions = Counter()
        self._slots = 0

    def write(self, stream, *events):
        for event in events:
            self._versions[stream] += 1
            event.originator_id, event.originator_version = stream, self._versions[stream]
            event.at = START + timedelta(microseconds=self._versions.total())
        with self.connection.transaction():
            self.log.append(events, after=self.log.head())
        return self.log.head()

    def workspace(self, name):
        return self.write(f"workspace/{name}", WorkspaceConfigured(by="ada"))

    def job(self, workspace, name):
        """Returns the slot of the job's one destination."""
        self._slots += 1
        slots = {"default": self._slots}
        defined = JobDefined(by="ada", owner="tests", effective=START, definition=DEFINITION, slots=slots)
        self.write(f"job/{workspace}/{name}", defined)
        return self._slots

    def claims(self, slot, count=1):
        return self.write(obligation_id(slot, START), *(RunClaimed(claim="c") for _ in range(count)))
