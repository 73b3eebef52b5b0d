"""`owed demo`"""

import shlex
import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, NoReturn

import typer

from owed.errors import OwedError
from owed.settings import Settings
from owed_cli.demo.check import recover_and_verify
from owed_cli.demo.story import TUESDAY, WEDNESDAY, Demo, missing_tuesday
from owed_cli.output import Tinted, choice, emit, say, table
from owed_cli.progress import progress_bar
from owed_cli.running.logs import set_up_logging
from owed_cli.running.signals import ignore_stops, stoppable
from owed_infra.stack import LocalStack

_ELSEWHERE = "OWED_URL OWED_TOKEN OWED_WORKSPACE OWED_DATABASE_URL OWED_BROKER_URL"
"""Any of these would lead a command to another installation, whatever OWED_HOME says."""
_TO_TRY = (
    ("owed status", "what is owed, and what to do about it"),
    (f"owed show daily-update {TUESDAY}", "what happened on Tuesday"),
    ("owed plan create daily-update", "draft its recovery; `owed plan release` carries it out"),
    (f"owed run newsletter {WEDNESDAY}", "refused: it may have been sent"),
    (f"owed reconcile newsletter {WEDNESDAY}", "ask the provider whether it was"),
)


def demo(
    check: Annotated[
        bool, typer.Option("--check", help="Recover what is owed, verify the result, and exit 0 or 1.")
    ] = False,
) -> None:
    """Run a throwaway Owed in which Tuesday's update is missing, for you to recover.

    It has servers of its own in a temporary folder, and touches no other installation. Ctrl-C removes it.

    \b
    Examples:
      owed demo
      owed demo --check
    """
    verified = False
    if (
        signal.getsignal(signal.SIGHUP) == signal.SIG_DFL
    ):  # A closed terminal must not leave the folder behind.
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    with stoppable(), _throwaway() as settings, ExitStack() as running:
        with progress_bar("Living through three weeks") as advance:
            story = running.enter_context(missing_tuesday(settings, advance))
        running.callback(ignore_stops)
        verified = _check(story) if check else _stay(story, settings)
    say("Stopped, and removed.")
    if check and not verified:
        raise OwedError("the demo's recovery was not verified")


@contextmanager
def _throwaway() -> Iterator[Settings]:
    with TemporaryDirectory(prefix="owed-demo-") as folder:
        stack = LocalStack(Path(folder))
        own = dict.fromkeys(name.removeprefix("OWED_").lower() for name in _ELSEWHERE.split())
        own |= {"receivers": {}, "heartbeat_url": None}  # A made-up debt must alert nobody.
        settings = Settings.load().model_copy(
            update={**own, "home": stack.home, "workspace": "default", "listen": None, "log_level": "warning"}
        )
        set_up_logging(settings, "demo")
        say(f"Starting PostgreSQL and RabbitMQ in {stack.home}")
        try:
            stack.up(tied=True)
            yield settings
        finally:
            ignore_stops()
            stack.down()


def _check(story: Demo) -> bool:
    verified = True
    for finding in recover_and_verify(story):
        verified &= finding.holds
        if choice.json:
            emit([{**finding._asdict(), "holds": finding.holds}])
        elif finding.holds:
            say(Tinted("ok    ", "green"), finding.claim)
        else:
            say(Tinted("FAILED", "red"), f"{finding.claim}: expected {finding.expected}, not {finding.found}")
    return verified


def _stay(story: Demo, settings: Settings) -> NoReturn:
    link = story.client.sign_in_link()
    if choice.json:
        emit(
            [
                {
                    "home": str(settings.home),
                    "url": story.client.url,
                    "sign_in": link,
                    "provider": story.provider.url,
                }
            ]
        )
    say()
    say(Tinted("It is Thursday 4 September 2025, shortly after 04:00 in Prague.", "bold"))
    say("Monday's and Wednesday's updates are published, and Tuesday's is not.")
    say("Wednesday's newsletter was sent to its provider, and no reply came.")
    say()
    say("Paste this into a second terminal:")
    say(Tinted(f"  unset {_ELSEWHERE}; export OWED_HOME={shlex.quote(str(settings.home))}", "bold"))
    say()
    say("Then try:")
    if not choice.json:
        table((), ((command, Tinted(f"# {purpose}", "dim")) for command, purpose in _TO_TRY), indent="  ")
    say()
    say(f"Or do it in the console. This link signs you in: {link}")
    say(f"The provider's own record is at {story.provider.url}")
    say("Ctrl-C stops the demo and removes it.")
    while True:
        story.background.check()
        time.sleep(1)
