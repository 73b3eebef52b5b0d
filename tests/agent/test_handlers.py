import asyncio
import sys
import threading

import pytest

import owed
from owed.agent import attempts
from owed.errors import Invalid
from owed.protocol import Command
from tests.agent.conftest import NAME, PERIOD, until


@pytest.fixture
def agent(settings, serve):
    return owed.Agent(NAME, concurrency=1, settings=settings)


def acting(agent, act):
    """The same behaviour as an async handler, a plain one, and an async one behind a plain decorator."""

    @agent.handler
    async def awaited(run):
        return act(run)

    agent.handler("plain")(act)
    agent.handler(lambda run: awaited(run), name="wrapped")
    return "awaited", "plain", "wrapped"


def throw(error):
    raise error


async def test_a_handler_gets_the_values_of_its_run(agent, ledger, serve):
    seen = []
    agent.handler("look")(seen.append)
    serve(agent)
    await ledger.carry_out(handler="look", content_version="t1", params={"n": 1}, delayed=True)
    [run] = seen
    assert (run.job, run.destination, run.period, run.operation_key) == ("daily", "site", PERIOD, "key-1")
    assert (run.content_version, run.params, run.delayed, run.attempt) == ("t1", {"n": 1}, True, 1)
    assert (run.trigger, run.previous_period, run.reconciling) == ("scheduled", None, False)


async def test_what_a_handler_returns_or_raises_decides_the_outcome_and_the_finding(agent, ledger, serve):
    cases = [
        (lambda: None, "succeeded", "cannot_tell"),
        (lambda: False, "succeeded", "cannot_tell"),
        (lambda: owed.Confirmed(), "succeeded", "found"),
        (lambda: owed.NothingFound(), "failed", "not_found"),
        (lambda: owed.NoEffect(), "failed_before_effect", "cannot_tell"),
        (lambda: throw(owed.NoEffect("closed")), "failed_before_effect", "cannot_tell"),
        (lambda: throw(owed.OutcomeUnknown("no reply")), "unknown", "cannot_tell"),
        (lambda: throw(owed.NotFound("no such job")), "failed", "cannot_tell"),
        (lambda: throw(TimeoutError()), "failed", "cannot_tell"),
        (lambda: next(iter([])), "failed", "cannot_tell"),
        (lambda: owed.Confirmed(stage="sent"), "failed", "cannot_tell"),
        (lambda: sys.exit(0), "failed", "cannot_tell"),
    ]
    names = acting(agent, lambda run: cases[run.params["case"]][0]())
    serve(agent)
    for name in names:
        for number, (_, outcome, finding) in enumerate(cases):
            task = {"handler": name, "params": {"case": number}}
            report = await ledger.carry_out(**task)
            assert (report.outcome, report.stage, report.ended) == (outcome, None, True), task
            assert (await ledger.carry_out(**task, reconcile=True)).outcome == finding, task


async def test_a_confirmation_carries_its_stage_and_reference(agent, ledger, serve):
    agent.handler("send")(lambda run: owed.Confirmed("accepted", run.reference or 42))
    serve(agent)
    report = await ledger.carry_out(handler="send")
    assert (report.outcome, report.stage, report.reference) == ("succeeded", "accepted", "42")
    report = await ledger.carry_out(handler="send", reconcile=True, reference="m-7")
    assert (report.outcome, report.stage, report.reference) == ("found", "accepted", "m-7")


async def test_an_unknown_handler_and_a_command_fail_before_any_effect(agent, ledger, serve, tmp_path):
    serve(agent)
    report = await ledger.carry_out(handler="missing")
    assert (report.outcome, report.detail) == (
        "failed_before_effect",
        f"agent {NAME} has no handler named missing",
    )
    report = await ledger.carry_out(command=Command(f"touch {tmp_path}/ran"))
    assert report.outcome == "failed_before_effect"
    assert not (tmp_path / "ran").exists()
    assert (await ledger.carry_out(handler="missing", reconcile=True)).outcome == "cannot_tell"


async def test_any_error_text_is_fitted_to_the_protocol_without_the_secrets_of_a_url(agent, ledger, serve):
    text = "https://me:hunter2@example.test/send?key=hunter3 \0 \ud800 " + "x" * 100_000
    agent.handler("fail")(lambda run: throw(ValueError(text)))
    serve(agent)
    report = await ledger.carry_out(handler="fail")
    assert report.detail.startswith("ValueError: https://***@example.test/send?*** \ufffd \ufffd x")
    assert len(report.detail) == 500
    assert ledger.heard("outputs")[0].dropped > 0


@pytest.mark.parametrize("name", ["awaited", "plain"])
async def test_a_handler_can_wait_until_the_ledger_has_its_note(agent, ledger, serve, name):
    sent = []

    @agent.handler
    async def awaited(run):
        await run.note(reference="m-1")
        sent.append(run)

    @agent.handler
    def plain(run):
        run.note(reference="m-1").wait()
        sent.append(run)

    ledger.ignores = {"notes"}
    serve(agent)
    await ledger.offer("a", handler=name)
    await until(lambda: len(ledger.heard("notes")) >= 2)
    assert not sent
    ledger.ignores = set()
    report = await ledger.first("reports")
    assert (report.outcome, report.reference, len(sent)) == ("succeeded", "m-1", 1)


async def test_no_effect_is_not_believed_after_a_stage_was_stated(agent, ledger, serve):
    def act(run):
        run.note(stage="accepted", reference="m-1")
        run.note(stage="ran")
        raise owed.NoEffect

    names = acting(agent, act)
    serve(agent)
    for name in names:
        report = await ledger.carry_out(handler=name)
        assert (report.outcome, report.stage, report.reference) == ("failed", "accepted", "m-1")


async def test_a_note_from_another_thread_counts_though_the_loop_has_not_yet_heard_of_it(
    agent, ledger, serve
):
    @agent.handler
    async def send(run):
        noting = threading.Thread(target=run.note, kwargs={"stage": "accepted", "reference": "m-1"})
        noting.start()
        noting.join()
        raise owed.NoEffect

    serve(agent)
    report = await ledger.carry_out(handler="send")
    assert (report.outcome, report.stage, report.reference) == ("failed", "accepted", "m-1")


async def test_a_handler_is_cancelled_at_its_time_limit_or_on_request(agent, ledger, serve):
    started = asyncio.Event()

    @agent.handler
    async def hang(run):
        started.set()
        try:
            await asyncio.sleep(60)
        except asyncio.CancelledError:
            if not run.params:
                raise

    serve(agent)
    for params in ({}, {"swallow": True}):
        report = await ledger.carry_out(handler="hang", timeout_seconds=0.05, params=params)
        assert (report.outcome, report.detail, report.ended) == (
            "unknown",
            "ran past its time limit of 0.05s",
            True,
        )
    started.clear()
    await ledger.offer("a", handler="hang")
    await started.wait()
    await ledger.reply(stop=[ledger.winners["a"]])
    report = await ledger.first("reports", "a")
    assert (report.outcome, report.detail) == ("unknown", "stopped at the ledger's request")


@pytest.mark.parametrize("name", ["plain", "stubborn"])
async def test_work_that_will_not_stop_keeps_its_room_and_reports_again(
    agent, ledger, serve, monkeypatch, name
):
    monkeypatch.setattr(attempts, "STOP_SECONDS", 0.05)
    release = threading.Event()

    @agent.handler
    def plain(run):
        release.wait(20)
        return owed.Confirmed("accepted")

    @agent.handler
    async def stubborn(run):
        try:
            await asyncio.sleep(60)
        except asyncio.CancelledError:
            return await asyncio.to_thread(plain, run)

    serve(agent)
    first = await ledger.carry_out(handler=name, timeout_seconds=0.05)
    assert (first.outcome, first.ended) == ("unknown", False)
    await ledger.offer("next", handler="plain")
    await asyncio.sleep(0.2)
    assert not ledger.heard("claims", "next")
    release.set()
    [last, *_] = await until(lambda: [each for each in ledger.heard("reports", first.run) if each.ended])
    assert (last.claim, last.outcome, last.stage) == (first.claim, "succeeded", "accepted")
    assert (await ledger.first("reports", "next")).outcome == "succeeded"


def test_a_mistake_in_defining_an_agent_is_refused_at_once():
    def generator(run):
        yield

    agent = owed.Agent("mailer")
    agent.handler(print)
    for mistake, cause in [
        (lambda: owed.Agent("a/b"), "not a name"),
        (lambda: owed.Agent("a", concurrency=0), "concurrency"),
        (lambda: agent.handler(print), "already has a handler"),
        (lambda: agent.handler(generator), "generator"),
    ]:
        with pytest.raises(Invalid, match=cause):
            mistake()


async def test_a_run_made_by_hand_takes_notes_but_never_blocks_the_loop():
    run = owed.Run("daily", "site", PERIOD, PERIOD.date(), "key-1")
    await run.note(reference="m-1")
    with pytest.raises(Invalid, match="await"):
        run.note(reference="m-1").wait()
