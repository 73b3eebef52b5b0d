"""Every action as a plain form, reached by the links and buttons of the pages."""

import asyncio

import pytest

import owed
from tests.web.visitor import HOME

JOB = f"{HOME}/jobs/report"
FIRST = "2025-09-01T01:00:00Z"


def test_a_period_is_settled_in_the_tokens_name_and_a_refusal_keeps_what_was_typed(system, client, visitor):
    def lose_the_first_reply(run):
        if run.attempt == 1:
            raise owed.OutcomeUnknown("no reply")

    agent = system.agent(handler=lose_the_first_reply)
    system.apply(report={"schedule": "0 * * * *", "content_version": "v1"})
    system.advance(minutes=59, seconds=30)
    system.until_states("report", ["unknown"])
    grace = visitor(client.create_token("grace", "operator").token)
    page = grace.get(f"{JOB}/periods/{FIRST}")
    assert page.actions == {"reconcile", "dispose"}

    with pytest.raises(owed.OwedError) as refusal:
        client.reconcile("report", FIRST)
    refused = grace.act(page, "reconcile", finding="", reason="Asked <them>")
    assert (refused.status, str(refusal.value) in refused.text) == (409, True)
    assert refused.form("/do/reconcile")[1].items() >= {"finding": "", "reason": "Asked <them>"}.items()

    page = grace.act(refused, "reconcile", finding="not_found")
    assert "reason: this is required" in grace.act(page, "dispose", disposition="cancelled", reason=" ").text
    page = grace.act(page, "dispose", disposition="cancelled", reason="Too late")
    page = grace.act(page, "reopen", reason="Wanted after all")
    page = grace.act(page, "replace_content", content_version="v2", reason="A typo")
    assert all(reason in page.text for reason in ("Asked <them>", "Too late", "Wanted after all", "A typo"))
    assert "The recovery was queued" in grace.act(page, "recover").text
    system.until_states("report", ["completed"])
    assert [run.content_version for run in agent.runs] == ["v1", "v2"]
    assert {each.by for each in client.show("report", FIRST)[0].decisions} == {"grace"}

    page = grace.act(grace.get(JOB), "replace_content", content_version="v3", reason="Ahead of time")
    assert page.path == JOB
    system.advance(hours=1)
    system.until(lambda: agent.runs[-1].content_version == "v3")


def test_a_backlog_is_previewed_disposed_of_and_planned(system, client, admin):
    system.stop("scheduler")
    system.apply(report={"schedule": "0 * * * *", "catch_up": "every", "review_over": 1})
    system.advance(hours=4, minutes=30)
    assert "Check the services" in admin.get(HOME).text
    system.start("scheduler")
    system.until_states("report", ["awaiting_person"] * 4)

    typed = {"to": "2025-09-01T02:00Z", "disposition": "expired", "reason": "Old"}
    preview = admin.act(admin.get(HOME), "dispose", dry_run="1", **typed)
    assert "this would change 1 period" in preview.text
    assert system.states("report") == ["awaiting_person"] * 4
    assert "Changed 1 period" in admin.act(preview, "dispose").text

    home = admin.get(HOME)
    cancelled, again = admin.act(home, "create_plan"), admin.act(home, "create_plan")
    assert cancelled.path == again.path, "a double click drafts one plan"
    assert "cancelled" in admin.act(cancelled, "cancel_plan").text

    draft = admin.act(admin.get(HOME), "create_plan")
    draft = admin.act(draft, "amend_plan", action="cancel", to="2025-09-01T03:00Z")
    assert "cancel 1 period, run 2 periods." in draft.text
    released = admin.act(draft, "release_plan")
    assert "0 of 2 periods" in released.text
    system.agent()
    system.until_states("report", ["expired", "cancelled", "completed", "completed"])
    assert "2 of 2 periods" in admin.get(released.path).text
    assert "Nothing is owed" in admin.get(HOME).text


def test_jobs_and_workspaces_are_run_killed_halted_and_changed(system, client, admin):
    assert "No jobs yet" in admin.get(HOME).text
    system.apply(report={"schedule": "0 6 * * *"})
    assert "offline" in admin.get(f"{HOME}/agents").text
    system.agent(handler=lambda _: asyncio.Event().wait())

    run = admin.act(admin.get(JOB), "run_now")
    system.until_states("report", ["claimed"])
    assert "online" in admin.get(f"{HOME}/agents").text
    admin.act(admin.get(run.path), "kill")
    system.until_states("report", ["unknown"])
    assert "attempt.kill_requested" in admin.get(f"{HOME}/events?job=report").text

    paused = admin.act(admin.get(JOB), "pause_jobs", hold="1", until="2025-09-05")
    assert "until Fri 5 Sep 2025, 00:00. Its periods stay owed" in paused.text
    admin.act(paused, "resume_jobs")
    assert client.job("report").state == "active"

    page = admin.act(admin.get(f"{HOME}/workspace"), "suspend_workspace")
    assert client.job("report").state == "suspended"
    page = admin.act(admin.act(page, "resume_workspace"), "set_workspace", run_time_limit="6h")
    assert "Run time limit6h" in page.text
    page = admin.act(page, "set_workspace", run_time_limit="")
    assert client.workspaces()[0].run_time_limit is None
    assert admin.act(page, "create_workspace", name="no good").status == 400
    assert admin.act(page, "create_workspace", name="acme").path == "/console/w/acme/workspace"

    admin.act(admin.get(JOB), "remove_jobs")
    assert JOB not in admin.get(f"{HOME}/jobs").links
    assert JOB in admin.get(f"{HOME}/jobs?removed=1&search=epo").links


def test_long_lists_are_paged_with_nothing_left_out(system, admin):
    system.stop("scheduler")
    system.apply({f"job-{number:02}": {"schedule": "* * * * *"} for number in range(60)})
    system.advance(minutes=70)
    for path, prefix, count in (
        ("", "owing/", 60),
        ("/jobs", "job/", 60),
        ("/jobs/job-00/periods", "period/", 70),
        ("/events?type=job.defined", "event/", 60),
    ):
        pages = [admin.get(HOME + path)]
        while following := [each["href"] for _, each in pages[-1].elements if each.get("rel") == "next"]:
            pages.append(admin.get(following[0]))
        ids = [each.get("id", "") for page in pages for _, each in page.elements]
        rows = [each for each in ids if each.startswith(prefix)]
        assert (len(pages) > 1, len(rows), len(set(rows))) == (True, count, count), path
