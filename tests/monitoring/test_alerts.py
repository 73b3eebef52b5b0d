"""Alerts and the heartbeat on real servers, with webhooks on loopback."""

import logging
import sys
import threading
import time
import traceback
from collections import deque

import owed
from owed.commands import CreateWorkspace, Dispose, Recover
from owed_dispatcher.alerts.sending import Sender
from owed_ledger.reading.outbox import Message
from owed_ledger.reading.replay import replay
from tests.monitoring.conftest import SECRET, in_time, query

DAILY = {"schedule": "0 6 * * *", "catch_up": "every"}
GATHERING = "SELECT FROM receivers WHERE told::json ->> 'gathering_since' IS NOT NULL"


def refuse(run):
    raise owed.NoEffect("the disk is full")


def test_a_debt_is_told_once_and_settled_only_by_its_own_recovery(watched, webhook):
    hook, witness = webhook(), webhook()
    system = watched(default=hook.url, witness=witness.url)

    def work(run):
        if run.trigger != "recovery" and run.period.day == 1:
            refuse(run)

    agent = system.agent(handler=work)
    system.apply(site=DAILY)
    system.advance(hours=6)
    system.until_states("site", ["failed_before_effect"])
    [alert] = in_time(system, lambda: hook.taken)
    assert (alert["title"], alert["type"]) == ("Owed: site needs you", "failure")
    assert "the disk is full" in alert["message"]
    assert alert["message"].endswith("owed run site 2025-09-01")
    system.until(lambda: query(system, "SELECT FROM alerts WHERE sent_at IS NOT NULL"))

    # A replay, a restart beside a second dispatcher and a later success: only the daily reminder follows.
    deque(replay(system.settings.database(), verify=False), maxlen=0)
    system.stop("dispatcher")
    system.start("dispatcher", "dispatcher 2")
    system.advance(hours=24, minutes=1)
    system.until_states("site", ["failed_before_effect", "completed"])
    system.until(lambda: len(hook.taken) == 2)

    # The witness's alert shows that the dispatcher has looked while the recovery was under way.
    system.stop_agent(agent)
    system.ask(Recover(job="site", period="2025-09-01"))
    system.until_states("site", ["pending", "completed"])
    system.apply(
        other={"schedule": "* * * * * *", "agent": "absent", "notify": "witness", "alert_after": "1s"}
    )
    in_time(system, lambda: witness.taken, seconds=3)
    assert hook.titles == ["Owed: site needs you", "Owed: site still needs you"]
    assert not query(system, f"{GATHERING} AND id = 'default'")

    system.agent(handler=work)
    system.until_states("site", ["completed", "completed"])
    [notice] = in_time(system, lambda: hook.taken[2:])
    assert (notice["title"], notice["type"]) == ("Owed: site settled", "success")
    assert "Mon 2025-09-01 06:00 UTC: completed by a recovery" in notice["message"]


def test_an_outage_is_told_as_it_lasts_and_a_held_gap_is_settled_by_a_decision(watched, webhook):
    hook = webhook()
    system = watched(default=hook.url)
    system.apply(export={**DAILY, "review_over": 1})
    system.stop("scheduler")
    system.advance(days=3)
    [alert] = in_time(system, lambda: hook.taken)
    assert "3 periods from Mon 2025-09-01 06:00 UTC: unrecorded" in alert["message"]
    system.start("scheduler")
    system.until_states("export", ["awaiting_person"] * 3)
    system.ask(Dispose(job="export", start="2025-09-01", disposition="cancelled", reason="stale"))
    system.until(lambda: query(system, GATHERING))
    [notice] = in_time(system, lambda: [each for each in hook.taken if each["type"] == "success"], seconds=20)
    assert "Nothing is owed through Wed 2025-09-03 06:00 UTC: cancelled by ada (stale)" in notice["message"]


def test_a_run_left_unclaimed_and_a_skipped_period_reach_only_their_own_workspace(watched, webhook):
    ours, theirs = webhook(), webhook()
    system = watched(
        default=ours.url, ops=ours.url, acme=theirs.url, acme__name="default", acme__workspaces="acme"
    )
    system.ask(CreateWorkspace(), workspace="acme")
    system.apply(backup={**DAILY, "alert_after": "10m"})
    system.apply(payroll={"schedule": "0 6 * * *", "notify": "ops"}, workspace="acme")
    system.advance(hours=6, seconds=-20)
    system.until_states("backup", ["pending"])
    system.until_states("payroll", ["pending"], workspace="acme")
    in_time(system, lambda: theirs.taken and ours.taken)
    assert (ours.titles, theirs.titles) == (["Owed: backup needs you"], ["Owed: payroll in acme needs you"])
    assert "still pending" in ours.taken[0]["message"]
    assert "skipped (no_agent)" in theirs.taken[0]["message"]


def test_a_failing_or_hanging_receiver_delays_nothing_and_gets_its_alert_after_a_restart(
    watched, webhook, caplog
):
    caplog.set_level(logging.DEBUG, "owed")
    good, failing, hanging = webhook(), webhook(), webhook()
    failing.status = hanging.status = 500
    hanging.open.clear()
    system = watched(good=good.url, failing=failing.url, hanging=hanging.url, bad=f"nonsense://{SECRET}")
    system.agent(handler=refuse)
    system.apply(site={**DAILY, "notify": ["hanging", "failing", "good", "bad"]})
    system.advance(hours=6)
    in_time(system, lambda: good.taken and hanging.calls and failing.calls >= 3)
    senders = [
        thread
        for thread in threading.enumerate()
        if (frame := sys._current_frames().get(thread.ident))
        and any("/apprise/" in each.f_code.co_filename for each, _ in traceback.walk_stack(frame))
    ]
    assert senders
    assert all(thread.name == "owed-alert" and thread.daemon for thread in senders), "an exit would wait"
    system.apply(next={"schedule": "* * * * *", "catch_up": "once"})
    in_time(system, lambda: "failed_before_effect" in system.states("next"), seconds=2)

    system.stop("dispatcher")
    assert (hanging.calls, hanging.taken) == (1, [])
    assert query(system, "SELECT receiver, sent_at IS NOT NULL, fault FROM alerts ORDER BY 1") == [
        ("bad", False, "its URL is not one that Apprise understands"),
        ("failing", False, "it answered HTTP 500"),
        ("good", True, None),
        ("hanging", False, None),
    ]
    failing.status = hanging.status = 200
    hanging.open.set()
    system.start("dispatcher")
    system.until(lambda: failing.taken and hanging.taken)
    assert failing.titles == hanging.titles == good.titles == ["Owed: site needs you"]
    assert "did not take a message" in caplog.text
    assert SECRET not in caplog.text + str(query(system, "SELECT * FROM alerts, receivers"))


async def test_a_users_text_stays_text_for_a_receiver_of_html(webhook):
    hook = webhook()
    assert await Sender(f"{hook.url}&format=html").send(Message("alert", "title", "<b>bold</b>")) is None
    assert "&lt;b&gt;bold" in hook.taken[0]["message"]


def test_the_heartbeat_stops_while_any_service_is_down(watched, webhook, caplog):
    hook = webhook()
    system = watched(heartbeat_url=f"http://{hook.address}")
    system.until(lambda: hook.calls)
    for service in ("scheduler", "ledger"):
        caplog.clear()
        system.stop(service)
        system.until(lambda service=service: f"not sent: no {service} is at work" in caplog.text)
        silent_at = hook.calls
        time.sleep(system.clock.paced(70))
        assert hook.calls == silent_at
        system.start(service)
        system.until(lambda silent_at=silent_at: hook.calls > silent_at)
    assert SECRET not in caplog.text
