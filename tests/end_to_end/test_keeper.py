"""Group commit, on real PostgreSQL."""

from datetime import timedelta
from uuid import uuid4

import psycopg
import pytest

from owed.clock import ManualClock
from owed.commands import ApplyJobs, CreatePlan, PauseJobs, ReleasePlan, RunNow
from owed.envelope import Answer, Envelope
from owed.errors import Invalid, Unavailable
from owed.protocol import Tick
from owed_ledger.decisions import catch_up, halting, releasing
from owed_ledger.inbox import Batch, Inbox
from owed_ledger.keeper import Keeper
from owed_ledger.service import prepare
from owed_ledger.store.database import connect
from owed_ledger.store.log import Log
from tests.feed.written import restore_in_place
from tests.system import START

JOB = {"schedule": "* * * * *", "agent": "worker", "handler": "work"}


class Bench:
    def __init__(self, connection):
        self.connection, self.clock = connection, ManualClock(START)
        self.keeper = Keeper(Log(connection), self.clock, timedelta(days=30))

    def ask(self, *commands, ids=None, expires=START + timedelta(minutes=5)):
        letters = [
            Envelope(
                id=name, expires=expires, workspace="default", actor="ada", reply_to="0" * 8, command=command
            )
            for name, command in zip(ids or [uuid4().hex for _ in commands], commands, strict=True)
        ]
        return [Answer.model_validate_json(body).result for _, body in self.keeper.keep(Batch(letters))]

    def column(self, query):
        return [row[0] for row in self.connection.execute(query)]

    def events(self):
        return self.column("SELECT count(*) FROM events")[0]


@pytest.fixture
def bench(settings):
    prepare(settings)
    with connect(settings.database(), "test") as connection:
        bench = Bench(connection)
        bench.ask(ApplyJobs(owner="tests", jobs={"a": JOB, "b": JOB}))
        yield bench


def test_what_was_decided_before_a_restore_in_place_is_not_appended_after_it(bench):
    backup = bench.events()
    bench.ask(PauseJobs(job="a"))
    restore_in_place(bench.connection, backup)
    with pytest.raises(Unavailable, match="restored"):
        bench.ask(PauseJobs(job="b"))
    assert bench.events() == backup


def test_a_refused_command_does_not_fail_its_batch_which_is_one_transaction(bench):
    results = bench.ask(PauseJobs(job="a"), PauseJobs(job="nothing"), PauseJobs(job="b"))
    assert [each.type for each in results] == ["jobs", "failure", "jobs"]
    assert len(set(bench.column("SELECT xmin::text FROM events WHERE topic = 'job.paused'"))) == 1


def test_a_command_is_applied_once_even_by_the_next_ledger(bench):
    answers = bench.ask(RunNow(job="a"), RunNow(job="a"), ids=["same"] * 2)
    events = bench.events()
    answers += Bench(bench.connection).ask(RunNow(job="a"), ids=["same"])
    assert answers == [answers[0]] * 3
    assert (bench.events(), bench.column("SELECT trigger FROM records")) == (events, ["manual"])


def test_a_command_that_comes_too_late_is_not_applied(bench):
    [result] = bench.ask(RunNow(job="a"), expires=START)
    assert (result.code, bench.column("SELECT state FROM records")) == ("unavailable", [])


def test_a_ledger_that_does_not_know_the_head_of_the_log_cannot_commit(bench, settings):
    with connect(settings.database(), "second") as connection:
        Bench(connection).ask(PauseJobs(job="a"))
    with pytest.raises(psycopg.errors.UniqueViolation):
        bench.ask(RunNow(job="b"))
    assert bench.column("SELECT state FROM records") == []


def test_a_bug_met_by_one_command_leaves_nothing_of_it_and_spares_the_others(bench, monkeypatch):
    def half_done(book, workspace, actor, command):
        pause_jobs(book, workspace, actor, command)
        raise KeyError

    pause_jobs = halting.pause_jobs
    monkeypatch.setattr(halting, "pause_jobs", half_done)
    results = bench.ask(RunNow(job="b"), PauseJobs(job="a"))
    assert [each.type for each in results] == ["periods", "failure"]
    assert bench.column("SELECT topic FROM events WHERE topic IN ('job.paused', 'run.offered')") == [
        "run.offered"
    ]


def test_a_bug_met_by_one_job_stops_no_other_and_is_put_before_the_operator(bench, monkeypatch):
    def faulty(book, slot, *more):
        if slot.job.name == "a":
            raise KeyError
        first_run(book, slot, *more)

    first_run = catch_up.first_run
    monkeypatch.setattr(catch_up, "first_run", faulty)
    bench.clock.advance(seconds=30)
    bench.keeper.keep(Batch([Tick("tick", bench.clock.now(), START, ["job/default/a", "job/default/b"])]))
    assert bench.column("SELECT job_id FROM records JOIN slots USING (slot)") == ["job/default/b"]
    assert bench.column("SELECT source FROM set_aside") == ["job/default/a"]


def test_a_long_plan_outlives_its_ledger_and_a_bug_in_it_stops_nothing_else(bench, monkeypatch):
    monkeypatch.setattr(releasing, "LINES_PER_PART", 1)
    bench.ask(ApplyJobs(owner="tests", jobs={"c": JOB, "d": JOB}))
    [plan] = bench.ask(CreatePlan(job="*", backfill=True, start="2025-09-01T00:00Z"))
    assert bench.ask(ReleasePlan(plan=plan.id), ids=["release"]) == []
    assert bench.column("SELECT state FROM records") == ["pending"] * 2

    with monkeypatch.context() as damaged:
        damaged.setattr(releasing, "_release_line", None)
        faulty = Bench(bench.connection)
        assert [each.type for each in faulty.ask(PauseJobs(job="a"))] == ["jobs"]
        assert bench.column("SELECT source FROM set_aside") == [f"plan/default/{plan.id}"]
        assert faulty.keeper.next_alarm() > START

    mended = Bench(bench.connection)
    assert [mended.ask(ReleasePlan(plan=plan.id), ids=["release"]), mended.ask(), mended.ask()] == [
        [],
        [],
        [plan],
    ]
    assert bench.column("SELECT state FROM records ORDER BY slot") == ["awaiting_person", *["pending"] * 3]


def test_messages_that_cannot_be_read_are_set_aside_and_block_nothing(bench):
    inbox = Inbox()
    inbox.put_tick(b"\xff\x00 not json", "")
    inbox.put_command(b"[" * 100_000, "")
    inbox.put_from_agent(b" " * 5 * 2**20, "default.worker")
    inbox.put_from_agent(b'{"instance": "0000000a"}', "no key")
    inbox.put_tick(
        b'{"type":"tick","at":"2025-09-01T00:01:00Z","running_since":"2025-01-01T00:00:00Z","jobs":["job/default/a"]}',
        "",
    )
    bench.clock.advance(seconds=30)
    bench.keeper.keep(inbox.take())
    assert bench.column("SELECT source FROM set_aside ORDER BY id") == [
        "ticks",
        "commands",
        "agent worker",
        "agents",
    ]
    assert bench.column("SELECT state FROM records") == ["pending"]


def test_migrating_twice_is_harmless_and_a_newer_schema_is_refused(bench, settings):
    prepare(settings)
    bench.connection.execute("INSERT INTO migrations VALUES (9999)")
    with pytest.raises(Invalid, match=r"schema 9999.*upgrade Owed"):
        prepare(settings)


def test_a_database_that_is_down_gives_one_plain_message_without_the_password(settings):
    down = settings.model_copy(update={"database_url": "postgresql://owed:hunter2@127.0.0.1:1/owed"})
    with pytest.raises(Unavailable, match="cannot use PostgreSQL") as raised:
        prepare(down)
    assert "hunter2" not in str(raised.value)
    assert "\n" not in str(raised.value)
