import pytest

from owed.agent.journal import Entry, Journal
from owed.errors import Invalid
from owed.protocol import Report

INTERIM, LAST = Report("a", "c1", "unknown", ended=False), Report("a", "c1", "succeeded")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "home" / "agents" / "journal.sqlite3"


async def write(path, report):
    journal = Journal(path)
    journal.keep(report)
    await journal.close()


async def entries(path):
    journal = Journal(path)
    found, _ = await journal.read()
    await journal.close()
    return found


async def test_only_its_owner_can_read_a_journal(path):
    await write(path, LAST)
    assert [each.stat().st_mode & 0o777 for each in (path, path.parent)] == [0o600, 0o700]


async def test_a_replica_that_delivers_an_interim_report_leaves_the_last_one(path):
    await write(path, INTERIM)
    replica = Journal(path)
    assert await replica.read() == ([Entry(INTERIM)], None)
    await write(path, LAST)
    replica.forget(["c1"])
    await replica.close()
    assert await entries(path) == [Entry(LAST)]


async def test_a_damaged_journal_is_refused_and_left_as_it_is(path):
    path.parent.mkdir(parents=True)
    path.write_text("not a database" * 100)
    with pytest.raises(Invalid, match=r"journal\.sqlite3: file is not a database"):
        await entries(path)
    assert path.read_text() == "not a database" * 100


async def test_a_write_that_fails_is_logged_and_raises_nothing(path, caplog):
    path.mkdir(parents=True)
    journal = Journal(path)
    journal.keep(LAST)
    await journal.close()
    assert "a restart now would lose reports" in caplog.text
