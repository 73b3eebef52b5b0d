from concurrent.futures import ThreadPoolExecutor

import pytest

from owed.broker import topology
from owed.clock import Clock
from owed.commands import CreatePlan, CreateWorkspace, Recover, ReleasePlan, RemoveJobs, Selection
from owed.errors import Invalid, NotFound, Unavailable
from owed_agent import command_agent
from owed_ledger.reading.reader import Reader
from tests.reading.conftest import CROWD, execute, minute, settled


def test_jobs_are_paged_by_name(history):
    first = history.reader.jobs("crowd", limit=100)
    second = history.reader.jobs("crowd", cursor=first.next, limit=100)
    names = [each.job for each in first.items + second.items]
    assert (names, len(names), second.next) == (sorted(set(names)), CROWD, None)
    assert history.reader.jobs("crowd", "nothing-*").items == []


def test_no_workspace_sees_anothers_jobs_periods_or_agents(history):
    reader = history.reader
    assert [(each.name, each.jobs) for each in reader.workspaces()] == [("crowd", CROWD), ("default", 2)]
    assert {row.destination for row in history.periods("pulse", workspace="crowd")} == {"default"}
    assert [(each.agent, each.destinations) for each in reader.agents("crowd")] == [("stranger", CROWD)]
    assert [(each.agent, each.destinations) for each in reader.agents("default")] == [("worker", 3)]
    with pytest.raises(NotFound, match="no job matches"):
        reader.job("crowd", "held")
    for query in (reader.jobs, reader.status, reader.plans, reader.agents, reader.set_aside):
        with pytest.raises(NotFound, match="no workspace"):
            query("nowhere")


def test_a_job_shows_its_versions_and_a_day_off_is_no_period(system):
    weekdays = {"schedule": "0 6 * * *", "calendar": {"weekdays": ["mon", "wed"]}}
    system.apply(report=weekdays)
    job = system.reader.job("default", "report")
    assert [each.day for each in job.next_periods] == [1, 3, 8, 10, 15]
    nearest = "the one before is 2025-09-01T06:00:00Z; the next is 2025-09-03T06:00:00Z"
    with pytest.raises(NotFound, match=f"no period on 2025-09-02: .*{nearest}"):
        system.reader.period("default", Selection(job="report", period="2025-09-02"))

    system.ask(RemoveJobs(job="report"))
    job = system.reader.job("default", "report")
    assert (job.state, job.next_period) == ("removed", None)
    assert [each.definition is None for each in job.versions] == [False, True]
    assert system.reader.jobs("default").items == []
    assert len(system.reader.jobs("default", removed=True).items) == 1


def test_a_released_plan_runs_until_its_periods_are_out_of_hand(system):
    system.ask(CreateWorkspace(), workspace="other")
    system.apply(pulse={"schedule": "* * * * *"})
    backfill = CreatePlan(job="pulse", start=minute(-3).isoformat(), end=minute(0).isoformat(), backfill=True)
    first = system.ask(backfill).id
    system.advance(seconds=1)
    second = system.ask(backfill).id
    page = system.reader.plans("default", limit=1)
    assert [(each.id, each.state, each.periods) for each in page.items] == [(second, "draft", 3)]
    assert [each.id for each in system.reader.plans("default", cursor=page.next).items] == [first]

    system.ask(ReleasePlan(plan=first))
    plan = system.reader.plan("default", first)
    assert (plan.state, plan.progress) == ("running", {"pending": 1, "waiting": 2})
    assert [row.period for row in system.periods("pulse")] == [minute(-3), minute(-2), minute(-1)]
    (worker,) = system.reader.agents("default")
    assert (worker.online, worker.pending) == (False, 1)

    system.agent()
    settled(system)
    plan = system.reader.plan("default", first)
    assert (plan.state, plan.progress) == ("done", {"completed": 3})
    assert system.reader.plans("other").items == []
    with pytest.raises(NotFound, match="no plan"):
        system.reader.plan("other", first)


def test_an_agent_is_online_until_it_has_been_silent_for_twenty_seconds(system):
    system.agent(concurrency=7)
    (worker,) = system.until(lambda: system.reader.agents("default"))
    assert (worker.online, worker.replicas, worker.concurrency) == (True, 1, 7)
    system.stop()
    system.advance(seconds=21)
    (silent,) = system.reader.agents("default")
    assert (silent.online, silent.replicas, silent.last_seen) == (False, 0, worker.last_seen)


def test_output_is_of_the_latest_attempt_unless_another_is_named(system):
    system.serve_agent(command_agent("worker", settings=system.settings))
    system.apply(nightly={"schedule": "1 0 * * *", "command": "echo attempt $OWED_ATTEMPT; exit 75"})
    system.advance(minutes=1)
    settled(system)
    system.ask(Recover(job="nightly", period="2025-09-01"))
    settled(system)
    night = Selection(job="nightly", period="2025-09-01")
    assert "attempt 2" in system.reader.output("default", night).text
    assert "attempt 1" in system.reader.output("default", night, attempt=1).text
    with pytest.raises(NotFound, match="no attempt 3"):
        system.reader.output("default", night, attempt=3)


def test_output_needs_one_destination_and_an_attempt(history):
    with pytest.raises(Invalid, match="several destinations"):
        history.reader.output("default", Selection(job="pulse", period=minute(1).isoformat()))
    with pytest.raises(NotFound, match="never attempted"):
        history.reader.output("default", Selection(job="held", period=minute(10).isoformat()))


def test_a_message_set_aside_shows_only_in_its_own_workspace(system):
    system.ask(CreateWorkspace(), workspace="other")

    async def send_nonsense(link):
        await link.publish(b"of nobody", topology.COMMANDS.name)
        await link.publish(b"of other", topology.agent_key("other", "worker"), exchange=topology.FROM_AGENTS)

    system.on_broker(send_nonsense)
    system.until(lambda: len(system.reader.set_aside(None)) == 2)
    assert [each.excerpt for each in system.reader.set_aside("other")] == ["of other"]
    assert system.reader.set_aside("default") == []


def test_threads_read_whole_edits_while_jobs_are_applied(system):
    def read_until_all_are_there(_):
        seen = set()
        system.until(lambda: seen.add(system.reader.status("default").jobs) or 200 in seen)
        return seen

    with ThreadPoolExecutor(4) as threads:
        reading = threads.map(read_until_all_are_there, range(4))
        for batch in range(4):
            system.apply({f"job-{batch}-{number}": {"schedule": "@daily"} for number in range(50)})
        assert set().union(*reading) <= {0, 50, 100, 150, 200}


def test_the_reader_outlives_its_connections(history):
    with Reader(history.settings.database(), history.clock) as reader:
        with reader.connection() as one, reader.connection() as another:
            pids = [one.info.backend_pid, another.info.backend_pid]
        execute(history, "SELECT pg_terminate_backend(pid, 5000) FROM unnest(%s::int4[]) AS pid", pids)
        assert reader.status("default").jobs == 2


def test_a_database_that_is_not_set_up_gets_one_plain_message(database_url):
    with Reader(database_url, Clock()) as reader, pytest.raises(Unavailable, match="not set up"):
        reader.workspaces()
