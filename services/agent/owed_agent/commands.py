"""Runs a destination's command, and reads a verdict from how it exits."""

import os
import shlex
import shutil
import signal
import time
from contextlib import ExitStack
from pathlib import Path

from owed.agent.agent import DEFAULT_CONCURRENCY, Agent
from owed.agent.attempts import Attempt, Verdict
from owed.errors import Invalid
from owed.protocol import Command
from owed.settings import Settings
from owed_agent.environment import inherited, read_env_file, run_values
from owed_agent.masking import Secrets
from owed_agent.output import Tail
from owed_agent.process import Process
from owed_agent.statements import Statements

NO_EFFECT_EXIT = 75
NOT_FOUND_EXIT = 3
_LOOK_SECONDS = 0.2
_SHOW_SECONDS = 1.0


def command_agent(
    name: str,
    *,
    concurrency: int = DEFAULT_CONCURRENCY,
    workspace: str | None = None,
    settings: Settings | None = None,
) -> Agent:
    """An agent that runs commands as this process's user. Python handlers may be added to it."""
    agent = Agent(name, concurrency=concurrency, workspace=workspace, settings=settings)
    agent.accept_commands(Shell().run)
    return agent


class Shell:
    def __init__(self) -> None:
        self._inherited = inherited()
        # Found now, since a destination may set a PATH that has no bash.
        self._default = [shutil.which("bash") or "bash", "-o", "pipefail"]

    async def run(self, attempt: Attempt) -> Verdict:
        command, secrets = attempt.grant.command, Secrets()
        if command is None:
            return Verdict("failed_before_effect", "the destination has neither a command nor a handler")
        with ExitStack() as files:
            try:
                cwd = _folder(command)
                private = read_env_file(_expanded(command.env_file, cwd)) if command.env_file else {}
                secrets = Secrets(private.values())
                statements = files.enter_context(Statements())
                values = run_values(attempt.grant, statements.path)
                process = await Process.start(
                    [*self._shell(command), "-c", command.line],
                    cwd=cwd,
                    environment=self._inherited | private | command.env | values,
                    stdin=command.stdin,
                )
            except (OSError, ValueError) as error:
                return Verdict("failed_before_effect", secrets.mask(f"cannot start the command: {error}"))
            exit_code = await _watch(attempt, process, statements, secrets)
        verdict = _verdict(exit_code, reconciling=attempt.grant.reconcile)
        if statements.misspelt_stage and not verdict.detail:
            verdict.detail = "ignored a stage in OWED_OUTPUT that is not ran, accepted or visible"
        return verdict

    def _shell(self, command: Command) -> list[str]:
        program, *options = shlex.split(command.shell or "") or self._default
        return [os.path.expanduser(program), *options]


async def _watch(attempt: Attempt, process: Process, statements: Statements, secrets: Secrets) -> int:
    """Pass on output and statements until the exit. If cancelled, end the whole process group first."""
    tail, show_at, shown_characters = Tail(secrets), 0.0, 0
    try:
        process.read_into(tail.add)
        while (exit_code := await process.exit_code(_LOOK_SECONDS)) is None:
            if statements.refresh(final=False):
                attempt.state(secrets.mask(statements.reference or ""), statements.stage)
                attempt.note()
            if tail.characters > shown_characters and time.monotonic() >= show_at:
                show_at, shown_characters = time.monotonic() + _SHOW_SECONDS, tail.characters
                attempt.show(*tail.read(final=False))
        return exit_code
    except BaseException:
        await process.end_group()
        raise
    finally:
        statements.refresh(final=True)
        attempt.state(secrets.mask(statements.reference or ""), statements.stage)
        await process.close()
        attempt.show(*tail.read(final=True))


def _verdict(exit_code: int, *, reconciling: bool) -> Verdict:
    if exit_code == 0:
        return Verdict("found" if reconciling else "succeeded", None, 0)
    if exit_code < 0:
        return Verdict("failed", f"ended by signal {-exit_code} ({signal.strsignal(-exit_code)})", exit_code)
    detail = f"exited with {exit_code}"
    if reconciling:
        return Verdict("not_found" if exit_code == NOT_FOUND_EXIT else "cannot_tell", detail, exit_code)
    # Not 126 or 127: a shell gives those for any line, however much ran before it.
    return Verdict("failed_before_effect" if exit_code == NO_EFFECT_EXIT else "failed", detail, exit_code)


def _folder(command: Command) -> Path | None:
    if not command.cwd:
        return None
    folder = _expanded(command.cwd)
    if not folder.is_dir():
        raise Invalid(f"cwd {folder} is not a folder")
    return folder


def _expanded(path: str, start: Path | None = None) -> Path:
    return Path(start or "", os.path.expanduser(path))
