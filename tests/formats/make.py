"""Stores a new format's database, made by the real services: `python -m tests.formats.make NUMBER`.

Run it once, in the commit that changes the format. The folders of earlier formats never change.
"""

import asyncio
import json
import socket
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import owed
from owed import commands
from owed.events import EVENT_TYPES
from owed.settings import Settings
from owed_infra.stack import LocalStack
from owed_ledger.decisions import releasing
from owed_ledger.store.log import Log
from tests.formats.contents import contents
from tests.system import System

DAILY = "0 6 * * *"
MONDAY = "2025-09-01"


async def work(run):
    match run.job, run.attempt:
        case "clean-failure", 1:
            raise owed.NoEffect("the disk is full")
        case "lost-reply", _:
            await run.note(reference="message-7")
            raise owed.OutcomeUnknown("no reply")
        case "stuck", _:
            await asyncio.Event().wait()
    return owed.Confirmed(stage="accepted", reference="post-1")


async def look(_):
    return None


def live(system):
    """A few days in which every kind of event happens."""
    ask = system.ask
    system.agent(handler=work, look=look)
    ask(commands.CreateWorkspace(run_time_limit="6h"), workspace="restored")
    system.apply(
        {
            "plain": {"schedule": DAILY, "calendar": {"holidays": "CZ"}, "params": {"café": [1, 2.5, None]}},
            "clean-failure": {"schedule": DAILY, "timezone": "Etc/UTC", "content_version": "1.10"},
            "lost-reply": {"schedule": "0 6 1 * *", "reconcile": "look", "idempotent": "1h"},
            "stuck": {"schedule": "0 6 1 * *"},
            "held": {"schedule": "*/10 * * * *", "catch_up": "every", "agent": "away", "command": "true"},
        }
    )
    system.apply(doubted={"schedule": DAILY, "catch_up": "once"}, workspace="restored")
    ask(commands.ReplaceContent(job="plain", period="2025-09-02", content_version="v2", reason="launch"))
    system.advance(hours=6, seconds=-30)
    for job, state in {
        "plain": "completed",
        "clean-failure": "failed_before_effect",
        "stuck": "claimed",
    }.items():
        system.until_states(job, [state])
    system.until(lambda: _decisions(system, "lost-reply"))
    ask(commands.Kill(job="stuck", period=MONDAY))
    system.until_states("stuck", ["unknown"])
    ask(commands.Reconcile(job="stuck", period=MONDAY, finding="not_found", reason="looked"))
    ask(commands.Recover(job="stuck", period=MONDAY))
    system.until_states("stuck", ["claimed"])
    system.advance(seconds=31)
    system.until_states("stuck", ["unknown"])

    ask(commands.ReleasePlan(plan=ask(commands.CreatePlan(job="clean-failure", pace="1m")).id))
    system.until_states("clean-failure", ["completed"])
    ask(commands.CancelPlan(plan=ask(commands.CreatePlan(job="held")).id))
    two_lines = ask(commands.CreatePlan(job="held", start="2025-09-01T03:00Z", end="2025-09-01T03:20Z")).id
    ask(commands.AmendPlan(plan=two_lines, period="2025-09-01T03:00Z", action="expire"))
    with patch.object(releasing, "LINES_PER_PART", 1):
        ask(commands.ReleasePlan(plan=two_lines))
    ask(commands.Dispose(job="held", end="2025-09-01T02:00Z", disposition="cancelled", reason="not needed"))
    ask(commands.Reopen(job="held", period="2025-09-01T01:00Z", reason="needed after all"))
    ask(commands.RemoveJobs(job="held"))
    ask(commands.PauseJobs(job="clean-failure", reason="holiday"))
    system.advance(days=1, seconds=-31)
    system.until_states("plain", ["completed"] * 2)
    ask(commands.ResumeJobs(job="clean-failure"))
    system.advance(seconds=1)
    ask(commands.DeclareRestore(backup_at=system.clock.now()))
    ask(commands.ResumeWorkspace())


def _decisions(system, job):
    return system.reader.period("default", commands.Selection(job=job, period=MONDAY))[0].decisions


def main(number):
    folder = Path(__file__).parent / number
    folder.mkdir()
    socket.gethostname = lambda: "host-1"  # Attempts record it.
    with TemporaryDirectory() as home:
        stack = LocalStack(Path(home))
        servers = stack.up(tied=True)
        settings = Settings(home=Path(home), database_url=servers.database_url, broker_url=servers.broker_url)
        with System(settings) as system, system.reader.connection() as connection:
            live(system)
            system.stop()
            stored = {"at": system.clock.now().isoformat(), **contents(system.reader, Log(connection))}
        dump = stack.postgres.program("pg_dump").run("--inserts", "--no-owner", "--no-privileges")
        stack.down()
    assert {event["type"] for event in stored["events"]} == set(EVENT_TYPES)
    # Comments, psql's own commands and one setting that older servers lack.
    lines = [
        line for line in dump.splitlines() if line and not line.startswith(("--", "\\", "SET transaction_"))
    ]
    (folder / "database.sql").write_text("\n".join(lines) + "\n")
    (folder / "contents.json").write_text(
        json.dumps(stored, ensure_ascii=False).replace('}, {"', '},\n{"') + "\n"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
