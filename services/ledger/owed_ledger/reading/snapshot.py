"""What every query reads: the projections and the catalogue at one position of the log."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import Any

from owed_ledger.model.catalogue import Catalogue
from owed_ledger.model.job import Job
from owed_ledger.store.database import Connection

_ROWS_A_FETCH = 5_000


@dataclass(frozen=True, slots=True)
class Snapshot:
    connection: Connection
    catalogue: Catalogue
    now: datetime

    def matching(self, workspace: str, pattern: str) -> list[Job]:
        """In no set order. Unlike any other pattern, `*` may match nothing."""
        if pattern == "*":
            return list(self.catalogue.jobs_of(self.catalogue.workspace(workspace).name).values())
        return self.catalogue.matching(workspace, pattern)


@contextmanager
def one_snapshot(connection: Connection) -> Iterator[None]:
    """A transaction whose statements all see the database as its first query did."""
    with connection.transaction():
        connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        yield


@contextmanager
def streamed(connection: Connection, query: str, *values: object) -> Iterator[Iterator[tuple[Any, ...]]]:
    """Any number of rows in bounded memory. Needs a transaction, and leaves it free for other statements."""
    with connection.cursor("streamed", binary=True) as cursor:
        cursor.execute(query, values)
        yield chain.from_iterable(iter(lambda: cursor.fetchmany(_ROWS_A_FETCH), []))
