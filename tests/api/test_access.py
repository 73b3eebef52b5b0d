"""Every route in the OpenAPI document, tried with every kind of caller."""

import re

import pytest

import owed

CALLERS = ["stranger", "viewer", "operator", "admin", "installation"]
"""In rising order. The stranger is another workspace's admin."""

W = "/workspaces/{workspace}"
LEAST_CALLERS = {
    "stranger": ["GET /me", "POST /sign-in-links", "GET /workspaces"],
    "viewer": [
        *(
            f"GET {W}{path}"
            for path in ("", "/status", "/jobs", "/jobs/{job}", "/periods", "/period", "/output")
        ),
        *(
            f"GET {W}/{path}"
            for path in ("plans", "plans/{plan}", "agents", "set-aside", "events", "subscribers")
        ),
        *(f"{method} {W}/subscribers/{{name}}" for method in ("GET", "PUT")),
        f"GET {W}/accounts",
        f"POST {W}/audit",
        f"GET {W}/doctor",
    ],
    "operator": [
        f"POST {W}/commands/{name}"
        for names in (
            ("recover", "kill", "dispose", "reopen", "reconcile", "replace_content"),
            ("create_plan", "amend_plan", "release_plan", "cancel_plan"),
            ("run_now", "pause_jobs", "resume_jobs", "suspend_workspace", "resume_workspace"),
        )
        for name in names
    ]
    + [f"POST {W}/alerts/test", f"DELETE {W}/subscribers/{{name}}"],
    "admin": [
        *(f"POST {W}/commands/{name}" for name in ("apply_jobs", "remove_jobs", "set_workspace")),
        *(f"{method} {W}/jobs/{{job}}" for method in ("PUT", "DELETE")),
        *(f"GET {W}/tokens", f"POST {W}/tokens", f"DELETE {W}/tokens/{{name}}"),
        *(f"POST {W}/accounts", f"DELETE {W}/accounts/{{kind}}/{{name}}"),
    ],
    "installation": [
        f"POST {W}/commands/create_workspace",
        *("POST /restore", "POST /replay", "POST /audit", "GET /set-aside", "GET /doctor"),
        *("GET /tokens", "POST /tokens", "DELETE /tokens/{name}"),
    ],
}


def send(http, route, token, workspace="default"):
    method, path = route.split()
    path = re.sub(r"\{\w+\}", "x", path.replace("{workspace}", workspace))
    return http.request(
        method, f"/api/v1{path}", headers={"Authorization": f"Bearer {token}"} if token else {}
    )


def test_each_route_admits_exactly_its_roles_and_hides_other_workspaces(console, client, settings):
    client.create_workspace("acme")
    tokens = {role: client.create_token(f"a-{role}", role).token for role in ("viewer", "operator", "admin")}
    with console.client(workspace="acme") as acme:
        tokens |= {"stranger": acme.create_token("boss", "admin").token, "installation": settings.api()[1]}
    revoked = client.create_token("gone", installation=True).token
    client.revoke_token("gone", installation=True)
    least_callers = {route: caller for caller, routes in LEAST_CALLERS.items() for route in routes}

    with console.http() as http:
        paths = http.get("/openapi.json").json()["paths"]
        routes = {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}
        assert routes == {"GET /healthz", "GET /readyz"} | {
            route.replace(" ", " /api/v1") for route in least_callers
        }

        for route, least in least_callers.items():
            assert [send(http, route, token).status_code for token in (None, "made-up", revoked)] == [401] * 3
            for caller in CALLERS:
                status = send(http, route, tokens[caller]).status_code
                allowed = CALLERS.index(caller) >= CALLERS.index(least)
                assert status in ((200, 400, 404, 409) if allowed else (403,)), (route, caller)
            if route == "POST /sign-in-links":  # It names no workspace, and each answer is a new secret.
                continue
            real, unreal = (send(http, route, tokens["stranger"], name) for name in ("default", "nowhere"))
            assert (real.status_code, real.text) == (unreal.status_code, unreal.text), route


def test_a_workspace_shows_nothing_of_another(system, console, client):
    client.create_workspace("acme")
    client.put_job("payroll", schedule="* * * * *", agent="bank", handler="pay")
    system.advance(minutes=1)
    system.until_states("payroll", ["pending"])
    plan = client.create_plan("payroll", backfill=True, start="2025-08-31T23:58:00Z")
    with console.client(workspace="acme") as admin:
        token = admin.create_token("boss", "admin").token

    with console.client(token, workspace="acme") as acme:
        assert [workspace.name for workspace in acme.workspaces()] == ["acme"]
        assert [*acme.jobs(), *acme.periods(), *acme.plans(), *acme.agents(), *acme.status().concerns] == []
        assert (acme.audit().periods, client.audit().periods) == (0, 1)
        for reach in (acme.plan, acme.release_plan, acme.cancel_plan, acme.amend_plan):
            with pytest.raises(owed.NotFound):
                reach(plan.id)
        for reach in (acme.job, acme.pause, acme.run):
            with pytest.raises(owed.NotFound):
                reach("payroll")
