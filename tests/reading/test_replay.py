import pytest

from owed.commands import Dispose, Recover
from owed.errors import Refused, Unavailable
from owed.views import Progress
from owed_ledger.reading import agents, status
from owed_ledger.reading.audit import audit
from owed_ledger.reading.replay import ensure_current, replay
from tests.reading.conftest import HELD, execute, minute, replayed, settled


def schemas(system):
    return dict(execute(system, "SELECT nspname, oid FROM pg_namespace WHERE nspname LIKE 'owed_read%'"))


def test_verifying_sound_projections_finds_nothing_and_changes_nothing(history):
    before = schemas(history)
    *progress, report = replay(history.settings.database(), verify=True)
    ((events,),) = execute(history, "SELECT count(*) FROM events")
    assert (report.events, report.differences, report.examples) == (events, 0, [])
    assert progress[-1] == Progress(done=events, total=events)
    assert schemas(history) == before


@pytest.mark.parametrize(
    ("damage", "example"),
    [
        (
            f"UPDATE records SET state = 'expired' WHERE {HELD} AND state = 'completed'",
            "held default 2025-09-01T00:50:00Z: state is 'expired', the events give 'completed'",
        ),
        (f"UPDATE records SET reference = 'x' WHERE {HELD} AND state = 'completed'", "reference is 'x'"),
        (f"DELETE FROM records WHERE {HELD} AND state = 'completed'", "the row is missing"),
        ("INSERT INTO slots VALUES (9999, 'job/default/held', 'extra')", "no event gives this row"),
        ("UPDATE jobs SET floor = created_at WHERE name = 'held'", "job/default/held: floor is"),
        ("ALTER TABLE plans DROP COLUMN pace", "the table plans is damaged"),
        ("DROP TABLE records CASCADE", "the table records is damaged"),
        ("DROP SCHEMA owed_read CASCADE", "the live projections are missing"),
    ],
)
def test_verifying_catches_damage_and_a_replay_mends_it(mended, damage, example):
    execute(mended, damage)
    for _ in range(2):
        report = replayed(mended, verify=True)
        assert report.differences == 1
        assert example in report.examples[0]
    replayed(mended)
    assert replayed(mended, verify=True).differences == 0


@pytest.mark.parametrize("steps", [1, 2, 3])
def test_an_interrupted_replay_leaves_the_old_projections_and_nothing_else(history, steps):
    before, running = schemas(history), replay(history.settings.database(), verify=False)
    assert all(isinstance(next(running), Progress) for _ in range(steps))
    running.close()
    assert schemas(history) == before


def test_a_replay_clears_what_a_killed_one_left(history):
    execute(history, "CREATE SCHEMA owed_read_new; CREATE SCHEMA owed_read_old")
    replayed(history)
    assert list(schemas(history)) == ["owed_read"]


def test_a_rebuild_runs_alone(history):
    running = replay(history.settings.database(), verify=False)
    next(running)
    for verify in (False, True):
        with pytest.raises(Refused, match="is running"):
            replayed(history, verify=verify)
    with pytest.raises(Refused, match="is running"):
        next(audit(history.settings.database(), history.clock, None))
    assert list(running)[-1].events > 0


def test_only_missing_or_outdated_projections_are_rebuilt_at_the_start(history):
    url, before = history.settings.database(), schemas(history)
    ensure_current(url)
    assert schemas(history) == before
    execute(history, "COMMENT ON SCHEMA owed_read IS 'another release'")
    ensure_current(url)
    assert schemas(history) != before
    execute(history, "DROP SCHEMA owed_read CASCADE")
    with pytest.raises(Unavailable):
        history.reader.status("default")
    ensure_current(url)
    assert replayed(history, verify=True).differences == 0


@pytest.mark.parametrize(("module", "name"), [(status, "status"), (agents, "agents")])
def test_a_query_that_a_replay_overtakes_is_asked_again(history, monkeypatch, module, name):
    query, ask, calls = getattr(module, name), getattr(history.reader, name), []
    expected = ask("default")

    def overtaken(*arguments):
        if not calls:
            replayed(history)
        calls.append(arguments)
        return query(*arguments)

    monkeypatch.setattr(module, name, overtaken)
    assert ask("default") == expected
    assert len(calls) == 2


def test_a_replay_under_a_running_ledger_equals_the_live_projections(system):
    agent = system.agent()
    system.stop("scheduler")
    system.apply(held={"schedule": "* * * * *", "catch_up": "every", "review_over": 2})
    system.advance(minutes=30)
    system.start("scheduler")
    settled(system)
    # At each step an obligation takes over the key of a gap, another gap is cut, and a new period runs.
    for step, item in enumerate(replay(system.settings.database(), verify=False), 1):
        assert list(schemas(system)) == ["owed_read"] or isinstance(item, Progress)
        system.ask(Recover(job="held", period=minute(step).isoformat()))
        period = minute(10 + 2 * step).isoformat()
        system.ask(Dispose(job="held", period=period, disposition="cancelled", reason="stale"))
        settled(system)
        system.advance(minutes=1)
        settled(system)
    assert step >= 4
    assert replayed(system, verify=True).examples == []
    assert len(agent.runs) == len({run.period for run in agent.runs}) == 2 * step
    assert system.states("held").count("completed") == 2 * step
