"""Input past a stated limit is refused by real processes that could not hold what it asks for."""

import json

import httpx
import yaml

from owed.api import MOST_VALUES
from tests.cli.driver import BIN, Owed, eventually

MOST_BYTES = 512 * 2**20
MOST_CPU_SECONDS = 20
JOB = {"schedule": "* * * * *", "agent": "a", "command": "true"}


def capped(home, most_bytes=MOST_BYTES, **variables):
    """`owed`, with caps on its CPU time and on its data, which leaves out what threads only reserve."""
    script = home.parent / "capped"
    limits = f"ulimit -d {most_bytes // 1024}; ulimit -t {MOST_CPU_SECONDS}"
    script.write_text(f'#!/bin/sh\nset -e\n{limits}\nexec "{BIN / "owed"}" "$@"\n')
    script.chmod(0o700)
    return Owed(home, script, **variables)


def doubling(first, twice):
    return f"x-0: &a0 {first}\n" + "".join(
        f"x-{step + 1}: &a{step + 1} {twice.replace('*', f'*a{step}')}\n" for step in range(40)
    )


FILES = {
    "nested deeper than the limit": "jobs: " + "[" * 1_000_000,
    "2,000,000": doubling("[a, b]", "[*, *]"),
    "64,000,000": doubling("a" * 60_000, "[*, *]"),
    "is not a name": yaml.safe_dump({"jobs": {"n" * 1_000_000: JOB}}),
    "params": json.dumps({"jobs": {"a": {**JOB, "params": {"p": "v" * 10_000_000}}}}),
}


def test_a_job_file_past_a_limit_is_refused(console, tmp_path):
    command, path = capped(console.settings.home), tmp_path / "jobs.yaml"
    for words, text in FILES.items():
        path.write_text(text)
        refusal = command("apply", path, exits=1).stderr
        assert words in refusal
        assert len(refusal) < 2_000
    with path.open("wb") as sparse:
        sparse.truncate(4 * MOST_BYTES)
    assert "32 MiB" in command.refusal("apply", path)
    assert "1 MiB" in command.refusal("import", "crontab", path, "--agent", "a")


def test_a_request_past_a_limit_is_refused_and_the_console_goes_on(settings):
    command = capped(
        settings.home, OWED_DATABASE_URL=settings.database_url, OWED_BROKER_URL=settings.broker_url
    )
    with command.started("serve", "console") as serve:
        serve.until_printed("listening at")
        url, token = settings.api()
        headers = {"Authorization": f"Bearer {token}"}
        with httpx.Client(
            base_url=f"{url}/api/v1/workspaces/default", headers=headers, trust_env=False, timeout=60
        ) as http:
            unannounced = (b" " * 2**20 for _ in range(20))
            assert http.post("/commands/apply_jobs", content=unannounced).status_code == 413
            assert http.put("/jobs/a", content=b" " * 2**21).status_code == 413
            refused = [
                http.post("/commands/apply_jobs", content=b"[" * (MOST_VALUES - 1)),
                *(http.post("/commands/apply_jobs", content=body) for body in crowded()),
                http.put("/jobs/a", json={**JOB, "params": {"p": "v" * 500_000}}),
                http.put(f"/jobs/{'n' * 5_000}", json=JOB),
                *(
                    http.get(path, params={"limit": 10**9})
                    for path in ("/jobs", "/periods", "/events", "/plans")
                ),
            ]
            assert [(each.status_code, len(each.text) < 5_000) for each in refused] == [(400, True)] * len(
                refused
            )
            assert http.get("/jobs").json()["items"] == []


def crowded():
    """Bodies within the limit of size that hold too many values, or as many values or faults as may be."""
    start, most = b'{"owner":"o","jobs":{', MOST_VALUES - 20
    for lists in (5 * most, most // 2):
        yield start + b'"a":{"params":{"p":[' + b"[]," * lists + b"0]}}}}"
    yield start + b",".join(b'"%x":{}' % number for number in range(most // 2)) + b"}}"
    yield start + b'"a":{' + b",".join(b'"%x":0' % number for number in range(most)) + b"}}}"
    inherited = {"env": {f"V{number}": "v" * 60_000 for number in range(200)}}
    job = {**JOB, **inherited, "destinations": {f"d{number}": {} for number in range(100)}}
    yield json.dumps({"owner": "o", "jobs": {"a": job}})


def test_an_agent_keeps_only_the_tail_of_more_output_than_it_could_hold(system, client, tmp_path):
    most_bytes = MOST_BYTES // 2
    client.put_job("loud", **{**JOB, "command": f"yes | head -c {most_bytes}; echo end"})
    with capped(tmp_path / "host", most_bytes, OWED_BROKER_URL=system.settings.broker_url).started(
        "agent", "run", "a"
    ):
        system.advance(minutes=1)
        eventually(lambda: system.states("loud") == ["completed"])
    output = client.logs("loud", system.periods("loud")[0].period)
    assert output.text.endswith("y\nend\n")
    assert len(output.text) <= 65_536
