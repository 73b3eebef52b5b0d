"""Forged forms, roles, other workspaces and hostile text, each tried on every page or action."""

import shlex

from owed_agent import command_agent
from owed_console.web.actions import ACTIONS
from tests.web.visitor import HOME

HOSTILE = "<script>alert(1)</script><x-evil a='\"' onclick=x>\"'></pre>{{ 7*7 }}"
ADMINS = {"remove_jobs", "set_workspace"}
INSTALLATIONS = {"create_workspace"}


def test_no_post_counts_without_this_browsers_proof(system, admin, visitor, settings):
    token = settings.api()[1]
    own, foreign = (each.get(HOME).form("/sign-out")[1] for each in (admin, visitor(token)))
    for path in ("/console/sign-in", "/console/sign-out", *(f"{HOME}/do/{name}" for name in ACTIONS)):
        answers = [admin.post(path, proof | {"token": token}) for proof in ({}, {"csrf": "é"}, foreign)]
        answers.append(admin.post(path, own | {"token": token}, headers={"Sec-Fetch-Site": "same-site"}))
        assert all(each.status == 403 and "out of date" in each.text for each in answers), path
    assert visitor().post("/console/sign-in", {"token": token} | own).status == 403
    assert visitor().post(f"{HOME}/do/suspend_workspace", own).path == "/console/sign-in"
    assert not system.reader.workspaces()[0].suspended_since

    admin.post(f"{HOME}/do/suspend_workspace", own)
    assert system.reader.workspaces()[0].suspended_since


def test_a_role_is_shown_and_allowed_only_its_own_actions_and_workspace(
    system, console, client, visitor, admin
):
    client.create_workspace("acme")
    system.apply(payroll={"schedule": "0 * * * *", "catch_up": "every", "review_over": 0})
    system.advance(minutes=65)
    system.until_states("payroll", ["awaiting_person"])
    plan = client.create_plan("payroll").id
    allowed = {"viewer": set(), "operator": set(ACTIONS) - ADMINS - INSTALLATIONS}
    allowed["admin"] = allowed["operator"] | ADMINS
    paths = ["", "/jobs/payroll", "/jobs/payroll/periods", "/jobs/payroll/periods/2025-09-01T01:00:00Z"]
    paths += ["/jobs", "/plans", f"/plans/{plan}", "/agents", "/events", "/workspace"]
    on_offer = set().union(*(admin.get(HOME + path).actions for path in paths))
    assert on_offer > ADMINS | INSTALLATIONS
    assert "/console/w/acme" in admin.get(HOME).links

    for role, actions in allowed.items():
        person = visitor(client.create_token(f"a-{role}", role).token)
        pages = [person.get(HOME + path) for path in paths]
        assert set().union(*(page.actions for page in pages)) == actions & on_offer
        assert all(page.status == 200 and "acme" not in page.response.text for page in pages)
        proof = pages[0].form("/sign-out")[1]
        for name in set(ACTIONS) - actions:
            path = f"{HOME}/do/{name}"
            assert (person.get(path).status, person.post(path, proof).status) == (403, 403), (role, name)

    with console.client(workspace="acme") as acme:
        stranger = visitor(acme.create_token("boss", "admin").token)
    assert stranger.get("/").path == "/console/w/acme"
    for path in paths:
        real, unreal, own = (stranger.get(f"/console/w/{name}{path}") for name in ("default", "nil", "acme"))
        assert (real.status, real.text) == (403, unreal.text)
        assert own.status == 404 if "payroll" in path or plan in path else "payroll" not in own.text
    proof = stranger.get("/").form("/sign-out")[1]
    assert stranger.post(f"{HOME}/do/pause_jobs", proof | {"job": "payroll"}).status == 403


def test_users_text_stays_text_on_every_page(system, client, admin, settings):
    system.serve_agent(command_agent("shell", settings=settings))
    command = f'echo {shlex.quote(HOSTILE)}; echo reference={shlex.quote(HOSTILE)} >> "$OWED_OUTPUT"; exit 1'
    job = {"schedule": "0 * * * *", "agent": "shell", "command": command, "params": {HOSTILE: HOSTILE}}
    client.put_job("a:b@c+d", job | {"description": HOSTILE, "content_version": HOSTILE}, owner=HOSTILE)
    system.advance(minutes=59, seconds=30)
    system.until_states("a:b@c+d", ["failed"])
    home = admin.get(HOME)
    period = admin.act(home, "reconcile", finding="not_found", reason=HOSTILE)
    admin.act(home, "create_plan")
    admin.act(admin.get(f"{HOME}/jobs/a:b@c+d"), "pause_jobs", reason=HOSTILE)
    admin.act(admin.get(f"{HOME}/workspace"), "suspend_workspace", reason=HOSTILE)

    pages = admin.crawl(HOME)
    assert {page.status for page in pages} == {200}
    assert period.text.count(HOSTILE) >= 4
    asked = dict.fromkeys(("job", "search", "period", "plan", "from", "next", "reason", "type"), HOSTILE)
    reflecting = ("/jobs", "/jobs/a:b@c+d/periods", "/events", "/do/dispose", "/do/amend_plan", "/nowhere")
    pages += [admin.get(HOME + path, params=asked) for path in reflecting]
    pages += [
        admin.get("/console/sign-in", params=asked),
        admin.act(home, "dispose", job=HOSTILE, reason=HOSTILE),
    ]
    for page in pages:
        policy = page.response.headers["content-security-policy"]
        assert policy.startswith("default-src 'none'")
        assert "unsafe" not in policy
        assert page.response.headers["cache-control"] == "no-store"
        assert [each.get("src") for tag, each in page.elements if tag == "script"] == [
            "/console/static/live.js"
        ]
        for tag, attributes in page.elements:
            assert tag not in ("x-evil", "style"), page.path
            assert not any(name == "style" or name.startswith("on") for name in attributes), page.path


def test_a_bad_address_gets_a_page_that_names_the_cause(system, admin):
    system.apply(report={"schedule": "0 6 * * *"})
    for path, status, cause in (
        ("/jobs/reprot", 404, "did you mean 'report'"),
        ("/jobs/a%00b", 400, "is not a name"),
        ("/jobs?cursor=zzz", 400, "is not a cursor"),
        ("/jobs/report?start=soon", 400, "is not a time"),
        ("/jobs/report?start=8999-12-31", 400, "a calendar shows the years"),
        ("/jobs/report?scale=eons", 400, "scale"),
        ("/jobs/report?destination=moon", 404, "no destination 'moon'"),
        ("/jobs/report/periods?state=happy", 400, "states"),
        ("/jobs/report/periods/2025-09-09", 404, "still to come"),
        ("/plans/nothing", 404, "there is no plan"),
        ("/events?type=nothing", 400, "no event type"),
        ("/do/declare_restore", 404, "no such action"),
        ("/nowhere", 404, "no such page"),
    ):
        page = admin.get(HOME + path)
        assert (page.status, cause in page.text) == (status, True), path
    proof = admin.get(HOME).form("/sign-out")[1]
    assert admin.post(f"{HOME}/do/pause_jobs", proof | {"reason": "x" * 2**20}).status == 413
