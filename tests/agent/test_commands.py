import json
import os

import psutil
import pytest

from owed.protocol import MOST_OUTPUT_CHARACTERS, Command
from owed_agent import command_agent, process
from tests.agent.conftest import NAME, until


@pytest.fixture
async def sh(settings, ledger, serve, monkeypatch, tmp_path):
    """Runs a line, and returns its report and its output."""
    monkeypatch.setenv("OWED_BROKER_URL", settings.broker_url)
    monkeypatch.setenv("OWED_TOKEN", "the-agent's-own")
    monkeypatch.setenv("HOME", str(tmp_path))
    serve(command_agent(NAME, settings=settings))

    async def run(line, task=None, **how):
        report = await ledger.carry_out(command=Command(line, **how), **(task or {}))
        [message, *_] = (each for each in ledger.messages if report in each.reports)
        return report, "".join(output.text for output in message.outputs if output.claim == report.claim)

    return run


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def test_the_exit_code_decides_the_outcome_and_the_finding(sh):
    for line, exit_code, outcome, finding in [
        ("true", 0, "succeeded", "found"),
        ("exit 75", 75, "failed_before_effect", "cannot_tell"),
        ("exit 3", 3, "failed", "not_found"),
        ("false | cat", 1, "failed", "cannot_tell"),
        ("no-such-program", 127, "failed", "cannot_tell"),
        ("/dev/null", 126, "failed", "cannot_tell"),
        ("kill -9 $$", -9, "failed", "cannot_tell"),
        ("exec >&- 2>&-; sleep 0.1; exit 4", 4, "failed", "cannot_tell"),
    ]:
        report, _ = await sh(line)
        assert (report.outcome, report.exit_code, report.stage) == (outcome, exit_code, None), line
        assert (await sh(line, {"reconcile": True}))[0].outcome == finding, line


async def test_a_command_gets_its_values_as_text_and_none_of_the_agents_credentials(sh):
    task = {"content_version": "$(exit 1)", "params": {"to": "Žofie"}, "reconcile": True, "reference": "m-1"}
    _, output = await sh("env | grep ^OWED_", task)
    values = dict(line.split("=", 1) for line in output.splitlines())
    assert not os.path.exists(values.pop("OWED_OUTPUT"))
    assert json.loads(values.pop("OWED_PARAMS")) == {"to": "Žofie"}
    assert values == {
        "OWED_JOB": "daily",
        "OWED_PERIOD": "2025-09-02T04:00:00Z",
        "OWED_PERIOD_DATE": "2025-09-02",
        "OWED_PREVIOUS_PERIOD": "",
        "OWED_DESTINATION": "site",
        "OWED_TRIGGER": "scheduled",
        "OWED_ATTEMPT": "1",
        "OWED_DELAYED": "0",
        "OWED_CONTENT_VERSION": "$(exit 1)",
        "OWED_OPERATION_KEY": "key-1",
        "OWED_REFERENCE": "m-1",
    }


async def test_cwd_stdin_env_and_shell_are_honoured(sh, tmp_path):
    _, output = await sh('pwd; cat; echo "$A" >&2', cwd="~", stdin="in\n", env={"A": "b"})
    assert output == f"{tmp_path}\nin\nb\n"
    assert (await sh("false; true", shell="/bin/sh -e"))[0].outcome == "failed"
    assert (await sh("true", stdin="x" * 65_536 * 2, env={"PATH": "/nowhere"}))[0].outcome == "succeeded"


async def test_a_command_that_cannot_start_fails_before_any_effect(sh, tmp_path):
    (tmp_path / "bad.env").write_text("A=1\n\nB='hunter2\n")
    (tmp_path / "binary.env").write_bytes(b"A=\xff")
    for how, cause in [
        ({"cwd": "/no/such"}, "cwd /no/such is not a folder"),
        ({"env_file": "~/none.env"}, f"env_file {tmp_path}/none.env: No such file"),
        ({"env_file": "~/bad.env"}, "line 3: expected NAME=value"),
        ({"env_file": "~/binary.env"}, "not UTF-8"),
        ({"shell": "/no/shell"}, "/no/shell"),
        ({"env": {"A=B": "c"}}, "environment variable name"),
    ]:
        report, _ = await sh(f"touch {tmp_path}/ran", **how)
        assert report.outcome == "failed_before_effect"
        assert cause in report.detail
        assert "hunter2" not in report.detail
    assert not (tmp_path / "ran").exists()


async def test_env_file_values_never_leave_the_agent_even_in_pieces(sh, ledger, tmp_path):
    (tmp_path / "app.env").write_bytes(b"\xef\xbb\xbfKEY=hunter${two}\r\n\r\n# note\r\nexport N=1\r\n")
    line = (
        'printf "$N ${KEY:0:4}"; sleep 0.4; echo "${KEY:4} ${#KEY}"; echo "reference=id-$KEY" >> $OWED_OUTPUT'
    )
    report, output = await sh(line, cwd="~", env_file="app.env")
    assert (output, report.reference) == ("1 *** 12\n", "id-***")
    assert "hunt" not in repr(ledger.messages)


async def test_statements_and_output_are_sent_while_the_command_runs(sh, ledger, tmp_path):
    line = """
        echo working; printf 'reference=m-1\\r\\nstage=acc' >> $OWED_OUTPUT
        until [ -e go ]; do sleep 0.02; done
        printf 'epted\\nStage = Visible\\nstage=ran' >> $OWED_OUTPUT
    """
    await ledger.offer("a", command=Command(line, cwd=str(tmp_path)))
    note, output = await ledger.first("notes"), await ledger.first("outputs")
    assert (note.reference, note.stage, output.text) == ("m-1", None, "working\n")
    (tmp_path / "go").touch()
    report = await ledger.first("reports")
    assert (report.outcome, report.stage, report.reference, report.detail) == (
        "succeeded",
        "visible",
        "m-1",
        None,
    )
    report, _ = await sh("echo stage=published >> $OWED_OUTPUT")
    assert (report.stage, "ignored a stage" in report.detail) == (None, True)


async def test_only_the_tail_of_long_or_binary_output_is_kept(sh, ledger):
    _, output = await sh(r"head -c 3000000 /dev/zero; printf '\377end'")
    assert output == "\ufffd" * (MOST_OUTPUT_CHARACTERS - 3) + "end"
    assert ledger.heard("outputs")[-1].dropped == 3_000_004 - MOST_OUTPUT_CHARACTERS


async def test_the_time_limit_ends_the_whole_group_even_what_ignores_sigterm(sh, monkeypatch):
    monkeypatch.setattr(process, "TERM_SECONDS", 0.2)
    line = """
        echo reference=m-1 >> $OWED_OUTPUT
        (trap '' TERM; echo $BASHPID; sleep 60) &
        trap 'exit 0' TERM; wait
    """
    report, output = await sh(line, {"timeout_seconds": 0.7})
    assert (report.outcome, report.ended, report.reference) == ("unknown", True, "m-1")
    await until(lambda: not alive(int(output.split()[0])))


async def test_a_background_child_that_keeps_the_pipe_open_does_not_hold_the_attempt(sh):
    report, output = await sh("sleep 60 & echo $!")
    assert alive(int(output))
    psutil.Process(int(output)).kill()
    assert report.outcome == "succeeded"


async def test_a_command_stopped_while_it_is_starting_does_not_live_on(sh):
    for microseconds in (1, 1_000, 3_000):
        report, _ = await sh("exec sleep 59.5", {"timeout_seconds": microseconds / 1e6})
        assert (report.outcome, report.ended) == ("unknown", True)
    await sh("true")
    assert not [each for each in psutil.Process().children() if each.name() in ("bash", "sleep")]
