"""What a released Owed stored opens, whole, in this one."""

import json
from datetime import datetime
from pathlib import Path

import psycopg
import pytest

from owed.commands import Recover
from owed_ledger.reading.audit import audit
from owed_ledger.reading.replay import replay
from owed_ledger.store.log import Log
from tests.formats.contents import contents, narrowed
from tests.system import System

FORMATS = sorted(path.parent for path in Path(__file__).parent.glob("*/database.sql"))


def test_the_first_format_is_kept():
    assert FORMATS[0].name == "1"


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_a_stored_database_opens_replays_and_goes_on(settings, folder):
    stored = json.loads((folder / "contents.json").read_text())
    with psycopg.connect(settings.database()) as connection:
        connection.execute((folder / "database.sql").read_text())

    with System(settings, datetime.fromisoformat(stored.pop("at"))) as system:

        def opened():
            with system.reader.connection() as connection:
                return narrowed(contents(system.reader, Log(connection)), stored)

        assert opened() == stored
        assert list(replay(settings.database(), verify=True))[-1].differences == 0
        assert list(replay(settings.database(), verify=False))[-1].events == len(stored["events"])
        assert opened() == stored
        assert list(audit(settings.database(), system.clock, None))[-1].faults == 0

        system.agent()
        system.advance(days=1)
        system.until_states("plain", ["completed"] * 3)
        [refused] = system.ask(Recover(job="lost-reply")).periods
        assert "never repeated" in refused.refusal
