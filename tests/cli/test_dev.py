import signal
from datetime import UTC, datetime

import httpx

import owed as library
from owed.settings import Settings
from tests.cli.driver import eventually, job_file

EACH_SECOND = {"schedule": "* * * * * *", "agent": "local", "command": "true", "review_over": 1000}


def test_a_bad_file_starts_nothing(offline, tmp_path):
    file = job_file(tmp_path, bad={**EACH_SECOND, "schedule": "often"})
    assert "jobs.yaml:1" in offline.refusal("dev", file)
    assert not offline.home.exists()


def test_dev_runs_jobs_stops_leaving_nothing_and_catches_up_by_policy(offline, tmp_path):
    file = job_file(
        tmp_path,
        **{policy: {**EACH_SECOND, "catch_up": policy} for policy in ("off", "once", "every")},
        slow={**EACH_SECOND, "command": "echo began >> marks; sleep 2; echo ended >> marks"},
    )
    with offline.started("dev", file) as dev:
        for policy in ("off", "once", "every"):
            dev.until_printed(policy, "completed")
        link = dev.until_printed("Sign in to the console").split()[-1]
        assert "What do we still owe?" in httpx.get(link, follow_redirects=True, trust_env=False).text
        assert "already running" in offline.refusal("dev")
        marks = tmp_path / "marks"
        eventually(lambda: marks.exists() and marks.read_text().endswith("began\n"))
        dev.signal(signal.SIGINT)
        assert dev.exit_code() == 0
        assert marks.read_text().endswith("ended\n")
        assert "Traceback" not in dev.output
    assert not offline.processes()

    down_from = datetime.now(UTC)
    with offline.started("dev", file) as dev:
        dev.until_printed("Starting PostgreSQL")
        dev.until_printed("off", "skipped", "missed")
        dev.until_printed("once", "↺ catchup")
        with library.Client(settings=Settings(home=offline.home)) as client:
            missed = [row.period for row in client.periods("off", start=down_from) if row.reason == "missed"]

            def fates(job):
                rows = client.periods(job, start=missed[0], end=missed[-1])
                return {(row.state, row.trigger) for row in rows}

            assert len(missed) > 1
            eventually(lambda: fates("every") == {("completed", "catchup")})
            assert {state for state, _ in fates("once")} == {"superseded"}
            assert not list(client.periods("slow", states="unknown"))
        dev.signal(signal.SIGTERM)
        assert dev.exit_code() == 0
    assert not offline.processes()


def test_a_second_ctrl_c_stops_the_attempt_in_progress(on_servers, tmp_path):
    file = job_file(tmp_path, endless={**EACH_SECOND, "command": "sleep 600"})
    with on_servers.started("dev", file) as dev:
        dev.until_printed("endless", "claimed")
        dev.signal(signal.SIGINT)
        dev.until_printed("signal again")

        def stopped_by_another():
            dev.signal(signal.SIGINT)
            return dev.process.poll() is not None

        eventually(stopped_by_another)
        assert dev.exit_code() == 0
        assert "Traceback" not in dev.output
    assert not on_servers.processes()
    assert not (on_servers.home / "servers").exists()
