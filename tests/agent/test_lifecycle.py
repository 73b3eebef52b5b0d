import asyncio
import os
import signal
import socket
import sqlite3
import sys
from contextlib import closing, suppress

import pytest

import owed
from owed.agent import claims, offers
from owed.errors import Invalid, Unavailable
from owed.protocol import Command
from owed.settings import Settings
from tests.agent.conftest import NAME, until


class Gated:
    """An agent whose handler `work` goes on until the gate opens."""

    def __init__(self, settings, concurrency=1, *, opened=False):
        self.agent = owed.Agent(NAME, concurrency=concurrency, settings=settings)
        self.gate, self.starts, self.most_at_once, self.at_once = asyncio.Event(), 0, 0, 0
        self.agent.handler(self.work)
        if opened:
            self.gate.set()

    async def work(self, run):
        self.starts, self.at_once = self.starts + 1, self.at_once + 1
        self.most_at_once = max(self.most_at_once, self.at_once)
        await asyncio.sleep(0)
        await self.gate.wait()
        self.at_once -= 1


def journalled(settings):
    with closing(sqlite3.connect(settings.home / "agents" / f"default.{NAME}.sqlite3")) as database:
        return database.execute("SELECT count(*) FROM reports").fetchone()[0]


def presences(ledger):
    return [message.presence for message in ledger.messages if message.presence]


async def queue_comes_to(ledger, *, ready, consumers):
    async with asyncio.timeout(20):
        while True:
            state = (await ledger.queue()).declaration_result
            if (state.message_count, state.consumer_count) == (ready, consumers):
                return
            await asyncio.sleep(0.02)


@pytest.fixture(autouse=True)
def _keep_offers_briefly(monkeypatch):
    monkeypatch.setattr(offers, "KEEP_SECONDS", 0.1)


async def test_two_replicas_start_each_run_once_within_their_concurrency(settings, ledger, serve):
    replicas = [Gated(settings, 20, opened=True) for _ in range(2)]
    tasks = [serve(replica.agent) for replica in replicas]
    await until(lambda: len({message.instance for message in ledger.messages}) == 2)
    for start in range(0, 500, 10):
        await ledger.offer(*(f"run-{number}" for number in range(start, start + 20)), handler="work")
    await until(lambda: len({report.run for report in ledger.heard("reports")}) == 510)
    assert sum(replica.starts for replica in replicas) == 510
    assert all(0 < replica.most_at_once <= 20 for replica in replicas)
    for replica in replicas:
        replica.agent.stop()
    await asyncio.gather(*tasks)
    assert journalled(settings) == 0


async def test_a_full_agent_gives_offers_back_and_takes_them_when_it_has_room(settings, ledger, serve):
    gated = Gated(settings)
    serve(gated.agent)
    for run in "abc":
        await ledger.offer(run, handler="work")
    await until(lambda: gated.starts)
    await queue_comes_to(ledger, ready=2, consumers=0)
    shown = len(presences(ledger))
    gated.gate.set()
    await until(lambda: len({report.run for report in ledger.heard("reports")}) == 3)
    assert presences(ledger)[shown].room == 1


async def test_an_offer_for_a_busy_slot_or_a_malformed_one_is_dropped(settings, ledger, serve):
    gated = Gated(settings, 5)
    task = serve(gated.agent)
    await ledger.offer("a", "same-slot", slot=1, handler="work")
    await ledger.put_offer(b'{"runs": 7')
    await ledger.offer("b", slot=2, handler="work")
    await until(lambda: gated.starts == 2)
    gated.gate.set()
    gated.agent.stop()
    await task
    assert set(ledger.winners) == {"a", "b"}
    await queue_comes_to(ledger, ready=0, consumers=0)


async def test_work_goes_on_through_a_lost_link_and_is_renewed_on_the_next(settings, ledger, serve):
    gated = Gated(settings)
    serve(gated.agent)
    await ledger.offer("a", handler="work")
    await until(lambda: gated.starts)
    first, seen = ledger.messages[0].instance, len(ledger.messages)
    await (await ledger.queue()).delete(if_unused=False, if_empty=False)
    [hello, *_] = await until(lambda: [each for each in ledger.messages[seen:] if each.instance != first])
    assert [each.run for each in hello.renewals] == [hello.witness.run] == ["a"]
    gated.gate.set()
    assert ((await ledger.first("reports")).outcome, gated.starts) == ("succeeded", 1)


async def test_a_grant_that_took_longer_than_a_lease_is_asked_for_again(settings, ledger, serve, monkeypatch):
    monkeypatch.setattr(claims, "LEASE_SECONDS", 0.5)
    ledger.ignores = {"claims"}
    gated = Gated(settings, opened=True)
    serve(gated.agent)
    await ledger.offer("a", handler="work")
    await ledger.first("claims")
    await asyncio.sleep(0.55)
    ledger.ignores = set()
    await ledger.first("reports")
    assert len({message.instance for message in ledger.messages if message.claims}) >= 2
    assert gated.starts == 1


async def test_an_agent_stopped_with_a_claim_unanswered_later_says_that_it_never_started(
    settings, ledger, serve
):
    ledger.ignores = {"claims"}
    gated = Gated(settings)
    task = serve(gated.agent)
    await ledger.offer("a", handler="work")
    claim = await ledger.first("claims")
    gated.agent.stop()
    await task
    serve(gated.agent)
    report = await ledger.first("reports")
    assert (report.claim, report.outcome, gated.starts) == (claim.claim, "failed_before_effect", 0)


async def test_cancelling_an_agent_stops_its_work_and_keeps_the_report(settings, ledger, serve):
    gated = Gated(settings)
    task = serve(gated.agent)
    await ledger.offer("a", handler="work")
    await until(lambda: gated.starts)
    task.cancel()
    with suppress(asyncio.CancelledError):
        await task
    serve(gated.agent)
    assert (await ledger.first("reports")).outcome == "unknown"


async def test_a_broker_that_is_down_is_waited_for_with_one_line_but_a_bad_setting_raises(tmp_path, caplog):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"amqp://me:hunter2@127.0.0.1:{reserved.getsockname()[1]}/"
        agent = owed.Agent(NAME, settings=Settings(home=tmp_path, broker_url=url))
        asyncio.get_running_loop().call_later(0.5, agent.stop)
        await agent.serve()
    [record] = caplog.records
    assert ("cannot use RabbitMQ" in record.message, "hunter2" in caplog.text) == (True, False)
    assert not record.exc_info
    with pytest.raises(Invalid, match="OWED_BROKER_URL"):
        await owed.Agent(NAME, settings=Settings(home=tmp_path, broker_url="rabbit")).serve()
    with pytest.raises(Unavailable, match="owed dev"):
        await owed.Agent(NAME).serve()


@pytest.fixture
async def process(settings):
    child = await asyncio.create_subprocess_exec(
        sys.executable,
        "-c",
        f"import owed_agent; owed_agent.command_agent({NAME!r}).run()",
        env=os.environ | {"OWED_HOME": str(settings.home), "OWED_BROKER_URL": settings.broker_url},
    )
    yield child
    with suppress(ProcessLookupError):
        child.kill()
    await child.wait()


async def test_a_report_and_the_witness_survive_kill_9(settings, ledger, serve, process):
    ledger.ignores = {"reports"}
    report = await ledger.carry_out(command=Command("echo done"))
    await until(lambda: journalled(settings))
    process.kill()
    await process.wait()
    first, ledger.ignores = ledger.messages[0].instance, set()
    serve(owed.Agent(NAME, settings=settings))
    [hello] = await until(lambda: [each for each in ledger.messages if each.instance != first][:1])
    assert (hello.reports, hello.outputs[0].text, hello.witness.claim) == ([report], "done\n", report.claim)
    await until(lambda: not journalled(settings))


async def test_an_agent_with_nothing_to_claim_still_shows_its_witness(settings, ledger, serve, monkeypatch):
    monkeypatch.setattr("owed.agent.session.PRESENCE_SECONDS", 0.1)
    serve(owed.Agent(NAME, settings=settings))
    report = await ledger.carry_out(handler="any")
    said = len(ledger.messages)
    [idle] = await until(lambda: [each for each in ledger.messages[said:] if each.presence][:1])
    assert (idle.claims, idle.witness.claim) == ([], report.claim)


async def test_one_signal_lets_work_finish_and_claims_nothing_and_a_second_stops_it(
    ledger, process, tmp_path
):
    await ledger.offer("a", command=Command(f"echo up; until [ -e {tmp_path}/go ]; do sleep 0.02; done"))
    await ledger.offer("b", command=Command("echo up; exec sleep 20"))
    await until(lambda: len(ledger.heard("outputs")) == 2)
    process.send_signal(signal.SIGTERM)
    await queue_comes_to(ledger, ready=0, consumers=0)
    await ledger.offer("c", command=Command("true"))
    (tmp_path / "go").touch()
    await ledger.first("reports", "a")
    await asyncio.sleep(1.1)
    process.send_signal(signal.SIGINT)
    assert await process.wait() == 0
    await until(lambda: presences(ledger)[-1].leaving)
    assert {each.run: each.outcome for each in ledger.heard("reports")} == {"a": "succeeded", "b": "unknown"}
    assert not ledger.heard("claims", "c")
