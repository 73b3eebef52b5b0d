"""What works, and what is refused, with no server."""

import json
import re
import shlex
import socket
import subprocess

import pytest
import typer

from owed.jobfile import parse_job_file, read_job_file
from owed_cli.commands import SECTIONS
from owed_cli.tree import root
from tests.cli.driver import PROJECT

COMMANDS = [words for section in SECTIONS.values() for words in section]
SERVER_LIBRARIES = {"psycopg", "eventsourcing", "fastapi", "rattler", "apprise", "owed_ledger"}
CLIENT_LIBRARIES = {"httpx", "pydantic_settings", "faststream", "yaml", "holidays", "rich"}


def imported_by(owed, *arguments, exits=0):
    timings = owed(*arguments, exits=exits, PYTHONPROFILEIMPORTTIME="1").stderr
    modules = set(re.findall(r"\| +([a-z_]+)", timings))
    assert "owed_cli" in modules
    return modules


def test_help_and_previews_load_no_heavy_library(offline):
    assert not imported_by(offline, "--help") & {*SERVER_LIBRARIES, *CLIENT_LIBRARIES, "pydantic"}
    assert not imported_by(offline, "next", "@daily") & {*SERVER_LIBRARIES, *CLIENT_LIBRARIES}


def test_clients_and_agents_load_no_server_library(offline):
    assert not imported_by(offline, "status", exits=1) & {*SERVER_LIBRARIES, "faststream", "yaml", "rich"}
    assert not imported_by(offline, "agent", "run", "web-1", exits=1) & SERVER_LIBRARIES


@pytest.mark.parametrize("words", COMMANDS)
def test_each_command_is_in_the_manual_and_has_examples_that_parse(words):
    command = root()
    for word in words.split():
        command = command.get_command(typer.Context(command), word)
    examples = re.findall(rf"owed {words}\b([^|>)&\n]*)", command.help.partition("Example")[2])
    assert examples
    for example in examples:
        arguments = [each for each in shlex.split(example) if each != "--json"]
        assert command.make_context(words, arguments).args == []
    assert f"owed {words}" in (PROJECT / "docs/cli.md").read_text()


def test_next_gives_the_periods_after_a_time_across_a_clock_change(offline):
    arguments = ("next", "30 2 * * *", "--tz", "America/New_York", "--after", "2027-03-13T07:30:00Z", "-n", 2)
    assert [row["period"] for row in offline.json(*arguments)] == [
        "2027-03-14T07:00:00Z",
        "2027-03-15T06:30:00Z",
    ]
    words, first, _ = offline(*arguments).stdout.splitlines()
    assert "02:30" in words
    assert "Sun 2027-03-14 03:00:00 EDT" in first


def test_json_may_come_before_the_command(offline):
    assert "period" in json.loads(offline("--json", "next", "@daily", "-n", 1).stdout)


def test_a_bad_expression_or_zone_is_one_plain_message(offline):
    assert "minute" in offline.refusal("next", "61 * * * *")
    assert "Europe/Prague" in offline.refusal("next", "@daily", "--tz", "Europe/Prag")


@pytest.mark.parametrize(
    "arguments",
    [
        "stauts",
        "dispose export --as cancelled --reason none",
        "reconcile export 2025-09-02 --found x --not-found",
        "status -w ''",
    ],
)
def test_wrong_usage_exits_2_before_anything_is_asked(offline, arguments):
    assert "Usage:" in offline(*shlex.split(arguments), exits=2).stderr


def test_a_console_that_is_down_is_one_plain_message(offline):
    assert "owed dev" in offline.refusal("status")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        assert "nothing was changed" in offline.refusal("pause", "*", OWED_URL=url, OWED_TOKEN="secret")


def test_a_closed_pipe_ends_a_command_without_a_word(offline):
    command = [offline.executable, "next", "* * * * *", "-n", "100000"]
    with subprocess.Popen(
        command, env=offline.env, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        assert process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


def test_the_shell_completes_commands_and_options(offline):
    def completions(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(len(line.split()) - 1)}
        return offline(_OWED_COMPLETE="complete_bash", **words).stdout.split()

    assert completions("owed plan re") == ["release"]
    assert completions("owed periods export --state failed") == ["failed_before_effect", "failed"]


def test_a_crontab_becomes_a_job_file_with_its_notes_kept_apart(offline, tmp_path):
    (tmp_path / "my.crontab").write_text("@reboot warm-up\n0 3 * * * /usr/bin/backup\n")
    done = offline("import", "crontab", "my.crontab", "--agent", "db-1", "--timezone", "UTC", "--user")
    [job] = parse_job_file(done.stdout, "jobs.yaml").jobs.values()
    assert job.schedule == "0 3 * * *"
    assert "my.crontab:1" in done.stderr


def test_the_schema_describes_a_job_file(offline):
    [schema] = offline.json("schema")
    assert "jobs" in schema["properties"]


def test_the_example_file_shows_each_catch_up_policy():
    jobs = read_job_file(PROJECT / "examples/jobs.yaml").jobs
    assert {job.catch_up for job in jobs.values()} == {"off", "once", "every"}
