import asyncio

import pytest

from owed_ledger.store.database import connect
from owed_ledger.store.schema import migrate
from tests.feed.written import WrittenLog


@pytest.fixture
def written(database_url):
    with connect(database_url, "tests") as connection:
        migrate(connection)
        yield WrittenLog(connection)


@pytest.fixture
async def start():
    """Runs a coroutine in the background until the test ends."""
    tasks = []

    def start(coroutine):
        tasks.append(asyncio.create_task(coroutine))
        return tasks[-1]

    yield start
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
