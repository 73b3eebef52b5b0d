"""`owed logs`"""

import time
from typing import Annotated

import typer

from owed.client import Client
from owed.views import OutputView
from owed_cli.options import Destination, Job, Period
from owed_cli.output import choice, complain, emit, printable_lines, write

_LOOK_SECONDS = 0.5


def logs(
    job: Job,
    period: Period,
    destination: Destination = None,
    attempt: Annotated[int | None, typer.Option(metavar="N", min=1, help="Default: the latest.")] = None,
    follow: Annotated[
        bool,
        typer.Option("--follow", "-f", help="Wait for a run that is on its way, and print until it ends."),
    ] = False,
) -> None:
    """Print an attempt's output. Control characters are spelled out; --json has the exact text.

    \b
    Examples:
      owed logs daily-update 2025-09-02 -d site
      owed logs nightly-backup 2025-09-02 --follow
    """
    with Client() as client:
        while follow and attempt is None and _is_about_to_start(client, job, period, destination):
            time.sleep(_LOOK_SECONDS)
        view = client.logs(job, period, destination=destination, attempt=attempt)
        seen = _print_from(0, view)
        while follow and view.running:
            time.sleep(_LOOK_SECONDS)
            view = client.logs(job, view.period, destination=view.destination, attempt=view.attempt)
            if view.dropped + len(view.text) > seen or not view.running:
                seen = _print_from(seen, view)
    if not seen and not choice.json:
        complain(f"Attempt {view.attempt} has no output{' yet' if view.running else ''}.")


def _is_about_to_start(client: Client, job: str, period: str, destination: str | None) -> bool:
    details = client.show(job, period, destination=destination)
    return len(details) == 1 and details[0].state in ("waiting", "pending")


def _print_from(seen: int, view: OutputView) -> int:
    """Print what follows the first `seen` characters of the whole output, and return its new length."""
    start = max(seen, view.dropped)
    text = view.text[start - view.dropped :]
    if choice.json:
        emit([view.model_copy(update={"text": text, "dropped": start})])
    else:
        if start > seen:
            complain(f"[{start - seen:,} characters were not kept]")
        write(printable_lines(text))
    return start + len(text)
