"""Unacknowledged reports and the witness, on disk, for the process that comes after this one.

An agent's replicas on one host share a journal. None owns a row: a report sent twice does no harm.
"""

import asyncio
import logging
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from pydantic import ValidationError

from owed.errors import Invalid
from owed.protocol import Codec, Output, Report, Witness

log = logging.getLogger("owed.agent")

_GATHER_SECONDS = 0.05
"""Changes share a commit, and a report that is acknowledged this soon never costs a write."""
_RETRY_SECONDS = 1.0
_SCHEMA = """
CREATE TABLE IF NOT EXISTS reports (claim TEXT PRIMARY KEY, ended INTEGER NOT NULL, entry BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS witness (one INTEGER PRIMARY KEY CHECK (one = 1), entry BLOB NOT NULL);
"""


@dataclass(slots=True)
class Entry:
    report: Report
    output: Output | None = None


_ENTRY_CODEC = Codec(Entry)
_WITNESS_CODEC = Codec(Witness)


class Journal:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._thread = ThreadPoolExecutor(1, "owed-journal")
        self._changed = asyncio.Event()
        self._unwritten: dict[str, Entry] = {}
        self._written: dict[str, bool] = {}
        """For each claim that may be on disk, whether its report says that the work ended."""
        self._obsolete: dict[str, bool] = {}
        self._witness: Witness | None = None

    async def read(self) -> tuple[list[Entry], Witness | None]:
        """What earlier processes left. Makes the journal if there is none."""
        try:
            entries, witness = await asyncio.wrap_future(self._thread.submit(self._read))
        except (OSError, sqlite3.Error, ValidationError) as error:
            cause = "it is damaged" if isinstance(error, ValidationError) else error
            raise Invalid(
                f"cannot use the agent's journal {self._path}: {cause};"
                " set OWED_HOME to a folder that the agent can write, or move a damaged file away"
            ) from None
        self._written = {entry.report.claim: entry.report.ended for entry in entries}
        return entries, witness

    def keep(self, report: Report, output: Output | None = None) -> None:
        self._unwritten[report.claim] = Entry(report, output)
        self._changed.set()

    def keep_witness(self, witness: Witness | None) -> None:
        self._witness = witness
        self._changed.set()

    def forget(self, claims: list[str]) -> None:
        for claim in claims:
            self._unwritten.pop(claim, None)
            if claim in self._written:
                self._obsolete[claim] = self._written.pop(claim)
                self._changed.set()

    async def keep_writing(self) -> NoReturn:
        """A disk that fails must not stop the reports, which are still in memory and still being sent."""
        failing = False
        while True:
            await self._changed.wait()
            await asyncio.sleep(_RETRY_SECONDS if failing else _GATHER_SECONDS)
            failing = not await self._commit(complain=not failing)

    async def close(self) -> None:
        if self._unwritten or self._obsolete or self._witness:
            await self._commit(complain=True)
        self._thread.shutdown(wait=False)

    async def _commit(self, *, complain: bool) -> bool:
        self._changed.clear()
        entries, obsolete, witness = dict(self._unwritten), dict(self._obsolete), self._witness
        self._written.update((claim, entry.report.ended) for claim, entry in entries.items())
        try:
            await asyncio.wrap_future(self._thread.submit(self._write, entries, obsolete, witness))
        except (OSError, sqlite3.Error) as error:
            if complain:
                log.warning("cannot write %s: %s; a restart now would lose reports", self._path, error)
            self._changed.set()
            return False
        # What changed during the write is left for the next one.
        self._unwritten = {
            claim: entry for claim, entry in self._unwritten.items() if entries.get(claim) is not entry
        }
        self._obsolete = dict(self._obsolete.items() - obsolete.items())
        if self._witness is witness:
            self._witness = None
        return True

    def _connect(self) -> sqlite3.Connection:
        """Anew for each commit, so that a journal that was moved or deleted is made again."""
        self._path.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._path.parent.mkdir(mode=0o700, exist_ok=True)
        if not self._path.exists():  # Closing the file would drop the locks of any agent in this process.
            self._path.touch(mode=0o600)
        return sqlite3.connect(self._path, timeout=10, isolation_level="IMMEDIATE")

    def _read(self) -> tuple[list[Entry], Witness | None]:
        with closing(self._connect()) as database:
            database.executescript(_SCHEMA)
            entries = [_ENTRY_CODEC.decode(row[0]) for row in database.execute("SELECT entry FROM reports")]
            witness = database.execute("SELECT entry FROM witness").fetchone()
        return entries, _WITNESS_CODEC.decode(witness[0]) if witness else None

    def _write(self, entries: dict[str, Entry], obsolete: dict[str, bool], witness: Witness | None) -> None:
        rows = [(claim, entry.report.ended, _ENTRY_CODEC.encode(entry)) for claim, entry in entries.items()]
        with closing(self._connect()) as database, database:
            database.executescript(_SCHEMA)
            # A replica that delivered an interim report must not delete the last one.
            database.executemany("DELETE FROM reports WHERE claim = ? AND ended <= ?", obsolete.items())
            database.executemany("REPLACE INTO reports VALUES (?, ?, ?)", rows)
            if witness:
                database.execute("REPLACE INTO witness VALUES (1, ?)", [_WITNESS_CODEC.encode(witness)])
