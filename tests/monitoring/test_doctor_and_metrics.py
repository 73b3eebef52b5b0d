"""`owed doctor`, `owed alert test` and the metrics."""

from datetime import UTC, datetime

import pytest
from prometheus_client.parser import text_string_to_metric_families

import owed
from owed_cli.examination import examine
from owed_ledger.service import prepare
from tests.cli.driver import Owed
from tests.console import RunningConsole
from tests.monitoring.conftest import SECRET, query
from tests.system import System


def troubles(checks):
    return {each.check: each for each in reversed(checks) if each.verdict != "ok"}


def scrape(console, token):
    with console.http(token) as http:
        families = text_string_to_metric_families(http.get("/metrics").raise_for_status().text)
    return {
        (
            sample.name.removeprefix("owed_"),
            *(sample.labels[key] for key in sorted(sample.labels)),
        ): sample.value
        for family in families
        for sample in family.samples
    }


def test_metrics_need_a_token_and_show_only_its_workspace(system, console, client, settings):
    def work(run):
        raise RuntimeError("halfway")

    client.create_workspace("acme")
    with console.client(workspace="acme") as acme:
        tenant = acme.create_token("prometheus").token
    system.apply(site={"schedule": "0 6 * * *"})
    system.advance(hours=6)
    system.agent(handler=work)  # Only now, or its last word would be six hours old.
    system.until_states("site", ["failed"])
    system.until(lambda: scrape(console, settings.api()[1])["feed_lag_events",] == 0)
    expected = {
        ("oldest_debt_age_seconds", "default"): 30,
        ("periods_owed", "failed", "default"): 1,
        ("periods_uncertain", "default"): 1,
        ("concerns", "debt", "default"): 1,
        ("run_lateness_seconds_bucket", "15.0", "scheduled", "default"): 0,
        ("run_lateness_seconds_bucket", "60.0", "scheduled", "default"): 1,
        ("run_lateness_seconds_sum", "scheduled", "default"): 30,
        ("agents_online", "default"): 1,
        ("scheduler_lag_seconds", "default"): 0,
        ("service_up", "scheduler"): 1,
    }
    assert scrape(console, settings.api()[1]).items() >= expected.items()
    seen = scrape(console, tenant)
    assert seen["jobs", "acme"] == 0
    assert not [key for key in seen if "default" in key or key[0].startswith("feed")]
    with console.http() as http:
        assert http.get("/metrics").status_code == 401

    system.stop("scheduler", "dispatcher")
    client.put_job("late", schedule="0 6 * * *", agent="worker", handler="work")
    system.advance(days=1)
    lagging = {
        ("scheduler_lag_seconds", "default"): 30,
        ("feed_lag_seconds",): 86_400,
        ("service_up", "scheduler"): 0,
        ("service_up", "ledger"): 1,
    }
    system.until(lambda: scrape(console, settings.api()[1]).items() >= lagging.items())


def test_the_doctor_names_each_fault_and_a_tenant_learns_only_its_own(watched, webhook, settings):
    good, failing = webhook(), webhook()
    failing.status = 404
    system = watched(default=good.url, on_call=failing.url)
    with RunningConsole(settings, system.clock) as console, console.client() as client:
        client.create_workspace("acme")
        system.apply(site={"schedule": "0 6 * * *", "notify": "typo", "agent": "web-1"})
        system.until(lambda: query(system, "SELECT FROM receivers"))
        assert [(each.receiver, each.sent, each.fault) for each in client.test_alert()] == [
            ("default", True, None),
            ("on_call", False, "it answered HTTP 404"),
        ]
        assert good.titles == ["Owed: a test"]
        system.stop("scheduler")
        system.advance(hours=7)
        query(
            system, "INSERT INTO set_aside VALUES (DEFAULT, '2025-09-01', NULL, '', '', 0, '') RETURNING id"
        )
        report = client.doctor(installation=True)
        found = troubles(report.checks)
        assert found.keys() == {
            "clock",
            "services",
            "periods",
            "agents",
            "receivers",
            "deliveries",
            "set-aside",
        }
        assert "`owed serve scheduler`" in found["services"].remedy
        assert "`owed agent run web-1`" in found["agents"].remedy
        assert "OWED_RECEIVER_TYPO" in found["receivers"].remedy
        assert "on_call fails: it answered HTTP 404" in found["deliveries"].detail
        assert SECRET not in report.model_dump_json()

        with console.client(workspace="acme") as acme:
            assert troubles(acme.doctor().checks).keys() == {"services"}
            with pytest.raises(owed.NotFound, match="has no receiver:"):
                acme.test_alert("default")
        failing.status = 200
        assert client.test_alert("on-call")[0].sent
        client.restore("2025-09-01T00:00:00Z")
        found = troubles(client.doctor().checks)
        assert (found["restore"].verdict, "deliveries" in found) == ("fault", False)


def test_the_commands_need_only_the_address_and_a_token(settings, webhook, tmp_path, monkeypatch):
    hook = webhook()
    settings = settings.model_copy(update={"receivers": {"default": hook.url}})
    with System(settings) as system:
        monkeypatch.setattr(system.clock, "now", lambda: datetime.now(UTC))
        with RunningConsole(settings, system.clock) as console:
            remote = Owed(tmp_path / "elsewhere", OWED_URL=console.url, OWED_TOKEN=settings.api()[1])
            system.until(lambda: query(system, "SELECT FROM receivers"))
            checks = remote.json("doctor")
            assert {each["verdict"] for each in checks} == {"ok"}
            assert {each["check"] for each in checks} >= {
                "postgresql",
                "rabbitmq",
                "fsync",
                "schema",
                "services",
            }
            hook.status = 500
            assert "HTTP 500" in remote("alert", "test", exits=1).stdout
            monkeypatch.setenv("OWED_URL", console.url)
            monkeypatch.setenv("OWED_TOKEN", "made-up")
            assert troubles(examine()).keys() == {"token"}
        assert "cannot reach the console" in remote("doctor", exits=1).stdout


def test_the_doctor_helps_when_nothing_runs(settings, monkeypatch):
    assert "owed dev" in troubles(examine())["api"].remedy
    monkeypatch.setenv("OWED_DATABASE_URL", settings.database_url)
    monkeypatch.setenv("OWED_BROKER_URL", f"{settings.broker_url}-missing")
    assert troubles(examine()).keys() == {"api", "schema", "rabbitmq"}

    prepare(settings)
    monkeypatch.setenv("OWED_BROKER_URL", settings.broker_url)
    monkeypatch.setenv("PGOPTIONS", "-c synchronous_commit=off")
    monkeypatch.setenv("OWED_HEARTBEAT_URL", SECRET)
    checks = examine()
    assert troubles(checks).keys() == {"settings", "api", "fsync", "services"}
    assert SECRET not in str(checks)

    monkeypatch.delenv("OWED_HEARTBEAT_URL")
    monkeypatch.setenv("OWED_DATABASE_URL", f"{settings.database_url}_missing")
    monkeypatch.setenv("OWED_HEARTBEET_URL", "x")
    found = troubles(examine())
    assert found.keys() == {"settings", "api", "postgresql"}
    assert "OWED_HEARTBEAT_URL" in found["settings"].remedy
