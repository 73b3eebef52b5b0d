"""Each period runs once, whatever there are two of, and an effect that may have happened is not repeated."""

import asyncio
import os
import signal
import socket
import subprocess
import sys
from collections import Counter

import pytest

from owed.agent import session
from owed.commands import Recover, Selection
from owed.errors import Refused


def test_two_schedulers_and_two_replicas_run_each_period_once(system):
    system.start("scheduler 2", "ledger 2", "dispatcher 2")
    replicas = [system.agent(handler=lambda _: asyncio.sleep(0.01), concurrency=5) for _ in range(2)]
    system.apply({f"job-{n}": {"schedule": "* * * * *", "catch_up": "every"} for n in range(40)})
    for minute in range(1, 4):
        system.advance(minutes=1)
        system.until_states("job-*", ["completed"] * 40 * minute)
    runs = Counter((run.job, run.period) for replica in replicas for run in replica.runs)
    assert (len(runs), set(runs.values())) == (120, {1})
    assert all(replica.runs for replica in replicas)


def test_an_agent_killed_in_mid_run_leaves_unknown_which_is_not_run_again(system, settings, tmp_path):
    effects = tmp_path / "effects"
    command = f"echo $$ >> '{effects}'; exec sleep 60"
    system.apply(job={"schedule": "1 0 * * *", "catch_up": "every", "command": command, "retries": 3})
    environment = {**os.environ, "OWED_BROKER_URL": settings.broker()}

    def start_agent():
        return subprocess.Popen([sys.executable, "-m", "owed_cli", "agent", "run", "worker"], env=environment)

    with start_agent() as agent:
        system.advance(seconds=30)
        system.until(lambda: effects.exists() and effects.read_text())
        agent.kill()
    os.kill(int(effects.read_text()), signal.SIGKILL)
    system.advance(seconds=30)
    system.until_states("job", ["unknown"])

    system.apply(probe={"schedule": "* * * * *", "catch_up": "once", "command": "true"})
    with start_agent() as agent:
        system.advance(minutes=1)
        system.until_states("probe", ["completed"])
        agent.terminate()
    with pytest.raises(Refused, match="never repeated"):
        system.ask(Recover(job="job", period="2025-09-01"))
    assert (system.states("job"), len(effects.read_text().split())) == (["unknown"], 1)


def test_work_goes_on_through_a_restart_of_the_services_and_its_report_arrives(system):
    finish = asyncio.Event()
    agent = system.agent(handler=lambda _: wait(finish))
    system.apply(job={"schedule": "1 0 * * *"})
    system.advance(seconds=30)
    system.until(lambda: agent.runs)
    system.stop()
    system.advance(minutes=10)
    system.call(release(finish))
    system.start()
    system.until_states("job", ["completed"])
    assert len(agent.runs) == 1


async def wait(event):
    await event.wait()


async def release(event):
    event.set()


def test_an_attempt_names_its_host_though_this_ledger_has_heard_no_presence(system, monkeypatch):
    monkeypatch.setattr(session, "PRESENCE_SECONDS", 3_600)
    system.agent()
    system.apply(job={"schedule": "* * * * *"})
    system.until(lambda: system.reader.agents("default")[0].online)
    system.stop("ledger")
    system.start("ledger")
    system.advance(seconds=30)
    system.until_states("job", ["completed"])
    [period] = system.reader.period("default", Selection(job="job", period="2025-09-01T00:01Z"))
    assert [attempt.host for attempt in period.history] == [socket.gethostname()]
