"""The client commands, against one `owed serve` and one `owed agent run`. Each test has its own jobs."""

import shlex
import signal

import pytest

import owed as library
from owed.settings import Settings
from owed_infra.scratch import scratch_database, scratch_vhost
from tests.cli.driver import Owed, eventually, job_file

YEARLY = {"schedule": "0 6 1 1 *", "agent": "web-1", "command": "true"}
HOSTILE = "[bold red]x[/] \x1b[2J\x9b1m"


@pytest.fixture(scope="module")
def owed(servers, tmp_path_factory):
    owed = Owed(tmp_path_factory.mktemp("commands") / "home")
    with (
        scratch_database(servers) as database_url,
        scratch_vhost(servers) as broker_url,
        owed.started("serve", OWED_DATABASE_URL=database_url, OWED_BROKER_URL=broker_url) as serve,
        owed.started("agent", "run", "web-1", OWED_BROKER_URL=broker_url) as agent,
    ):
        serve.until_printed("listening at")
        yield owed
        for running in (agent, serve):
            running.signal(signal.SIGTERM)
            assert running.exit_code() == 0


@pytest.fixture
def client(owed):
    """For setting a scene and for waiting, which need not pay for a process each time."""
    with library.Client(settings=Settings(home=owed.home)) as client:
        yield client


def one_period(client, name, *, until, **keys):
    """A job with one period, backfilled so that there is no wait. Returns it once its state is `until`."""
    client.put_job(name, {**YEARLY, **keys})
    client.release_plan(client.create_plan(name, backfill=True, start="2025-01-01", end="2025-01-02").id)
    eventually(lambda: list(client.periods(name, states=until)))
    return "2025-01-01T06:00:00Z"


def test_apply_previews_creates_updates_and_prunes(owed, client, tmp_path):
    file = job_file(tmp_path, "a.yaml", a1={**YEARLY, "timezone": "Europe/Prague"}, a2=YEARLY)
    preview = owed("apply", file, "--dry-run").stdout
    assert "-01-01 06:00:00 CET" in preview
    assert "warning: a1, a2" in preview
    assert "nothing was changed" in preview
    assert not [job for job in client.jobs() if job.owner == "a.yaml"]
    assert [row["change"] for row in owed.json("apply", file)] == ["created", "created"]

    job_file(tmp_path, "a.yaml", a1={**YEARLY, "timezone": "Europe/Prague", "content_version": "v2"})
    changes = {row["job"]: row["change"] for row in owed.json("apply", file, "--prune")}
    assert changes == {"a1": "updated", "a2": "removed"}
    assert [row["state"] for row in owed.json("jobs", "a?", "--removed")] == ["active", "removed"]
    detail = owed("jobs", "a1").stdout
    assert all(word in detail for word in ["IN FORCE FROM", "v2", "At 06:00"])


def test_apply_summarises_very_many_jobs(owed, tmp_path):
    file = job_file(tmp_path, "many.yaml", **{f"many-{n}": YEARLY for n in range(1_200)})
    lines = owed("apply", file).stdout.splitlines()
    assert len(lines) < 60
    assert lines[-1] == "1,200 created."
    assert len(owed("jobs", "many-*").stdout.splitlines()) == 1 + 1_200


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("schedule: '61 * * * *'", "minute"),
        ("schedule: '@daily'\n    timezone: Mars/Olympus", "time zone"),
        ("schedule: '@daily'\n    catchup: once", "catch_up"),
        ("schedule: */5 * * * *", "quot"),
    ],
)
def test_a_file_with_an_error_is_one_plain_message_and_changes_nothing(owed, client, tmp_path, line, cause):
    file = tmp_path / "bad.yaml"
    good = "  sound: {schedule: '@daily', agent: a, command: x}"
    file.write_text(f"jobs:\n{good}\n  unsound:\n    agent: a\n    command: x\n    {line}\n")
    message = owed.refusal("apply", file)
    assert "bad.yaml:" in message
    assert cause in message
    assert "sound" not in [job.job for job in client.jobs()]


def test_the_command_that_status_prints_recovers_the_period(owed, client, tmp_path):
    ready = tmp_path / "ready"
    command = f"test -e {ready} || exit 75; sleep 1; echo delivered $OWED_CONTENT_VERSION"
    period = one_period(client, "report", command=command, until="failed_before_effect")
    [concern] = owed.json("status", "report")
    assert (concern["period"], concern["next_action"]) == (period, "run")
    pasted = next(
        line
        for line in owed("status", "report", "--check", exits=1).stdout.splitlines()
        if "owed run" in line
    )
    assert "--extra" in owed.refusal("run", "report")

    owed("content", "report", period, "t2", "--reason", "fixed a typo")
    ready.touch()
    owed(*shlex.split(pasted)[1:])
    assert owed("logs", "report", period, "--follow").stdout == "delivered t2\n"
    [row] = owed.json("periods", "report")
    assert (row["state"], row["trigger"], row["attempts"]) == ("completed", "recovery", 2)
    assert "Nothing is owed" in owed("status", "report", "--check").stdout
    assert "settles nothing" in owed("run", "report").stdout


def test_an_uncertain_period_is_refused_in_bulk_until_it_is_reconciled(owed, client):
    period = one_period(client, "mail", command="echo sending; sleep 60", until="claimed")
    with owed.started("logs", "mail", period, "--follow") as following:
        following.until_printed("sending")
        following.signal(signal.SIGINT)
        assert (following.exit_code(), following.output) == (130, "sending\n")
    owed("kill", "mail", period)
    eventually(lambda: list(client.periods("mail", states="unknown")))
    done = owed("run", "mai*", "--state", "unknown", exits=1)
    assert "reconcile" in done.stdout
    assert "1 period refused" in done.stderr
    [row] = owed.json("reconcile", "mail", period, "--found", "msg-1", "--stage", "accepted")
    assert row["state"] == "completed"
    assert client.show("mail", period)[0].reference == "msg-1"


def test_users_text_is_never_markup_or_a_terminal_escape(owed, client):
    period = one_period(client, "loud", command=f"echo '{HOSTILE}'; exit 75", until="failed_before_effect")
    owed("dispose", "loud", period, "--as", "cancelled", "--reason", HOSTILE)
    for arguments in (("show", "loud", period), ("logs", "loud", period), ("periods", "loud")):
        assert r"[bold red]x[/] \x1b[2J\x9b1m" in owed(*arguments).stdout
    raw = owed("logs", "loud", period, "--json").stdout
    assert r"\u001b[2J\u009b1m" in raw
    [row] = owed.json("reopen", "loud", "--state", "cancelled", "--reason", "after all", "--dry-run")
    assert row["state"] == client.show("loud", period)[0].state == "cancelled"


def test_a_plan_is_drafted_amended_released_and_followed(owed, client):
    client.put_job("history", {**YEARLY, "schedule": "0 6 * * *"})
    [plan] = owed.json(
        "plan", "create", "history", "--backfill", "--from", "2025-09-01", "--to", "2025-09-04"
    )
    assert (plan["state"], plan["periods"]) == ("draft", 3)
    amended = owed("plan", "amend", plan["id"], "history", "2025-09-02", "--action", "cancel")
    assert f"owed plan release {plan['id']}" in amended.stdout
    assert "2 completed" in owed("plan", "release", plan["id"], "--follow").stdout
    states = [row.state for row in client.periods("history", start="2025-09-01", end="2025-09-04")]
    assert states == ["completed", "cancelled", "completed"]
    assert plan["id"] in owed("plan", "list").stdout


def test_jobs_are_paused_resumed_and_removed_by_pattern(owed, client):
    for name in ("p1", "p2"):
        client.put_job(name, YEARLY)
    assert "2 paused" in owed("pause", "p?", "--hold", "--until", "2100-01-01").stdout
    pause = client.job("p2").pause
    assert (pause.hold, pause.until.year) == (True, 2100)
    owed("resume", "p1")
    owed("remove", "p2")
    assert [job.state for job in client.jobs("p?", removed=True)] == ["active", "removed"]


def test_a_workspace_has_its_own_jobs_and_tokens(owed, client):
    owed("workspace", "create", "acme", "--run-time-limit", "6h")
    owed("workspace", "suspend", "acme", "--reason", "unpaid")
    assert any("6h" in line and "unpaid" in line for line in owed("workspace", "list").stdout.splitlines())
    token = owed("-w", "acme", "token", "create", "alice").stdout.strip()
    assert "No jobs yet" in owed("jobs", "-w", "acme", OWED_TOKEN=token).stdout
    assert "alice" in owed("token", "list", "-w", "acme").stdout
    owed("token", "revoke", "alice", "-w", "acme")
    assert "token" in owed.refusal("jobs", "-w", "acme", OWED_TOKEN=token)


def test_the_ledger_passes_its_own_checks(owed, client):
    eventually(lambda: any(agent.online for agent in client.agents()))
    assert any("web-1" in line and "online" in line for line in owed("agent", "list").stdout.splitlines())
    assert "exactly one answer" in owed("audit").stdout
    assert "match" in owed("replay", "--verify").stdout
    assert owed("set-aside").stdout == "No message was set aside.\n"
