"""`owed events` and `owed asyncapi`"""

import json
from typing import Annotated

import typer

from owed.client import Client
from owed.feed import LedgerEvent
from owed.feed.cloudevent import LAST_POSITION
from owed.instants import format_instant
from owed_cli.output import Tinted, choice, emit, say, write


def events(
    after: Annotated[
        int, typer.Option(metavar="N", min=0, max=LAST_POSITION, help="Begin after this position.")
    ] = 0,
    types: Annotated[
        list[str] | None,
        typer.Option("--type", "-t", metavar="TYPE", help="A type, or a pattern of types. May repeat."),
    ] = None,
    job: Annotated[str | None, typer.Option(metavar="NAME", help="Only this job's events.")] = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Print new events as they come.")] = False,
) -> None:
    """Print the workspace's events, oldest first. With --json, each is a CloudEvent.

    \b
    Examples:
      owed events --job daily-update
      owed events --after 1200 --type 'period.*' --follow --json
    """
    printed = False
    with Client() as client:
        for event in client.events(after=after, types=types or None, job=job, follow=follow):
            printed = True
            if choice.json:
                emit([event])
            else:
                _print(event)
    if not printed:
        say("No events.")


def asyncapi() -> None:
    """Print the AsyncAPI document of the feed. This needs no server.

    \b
    Example:
      owed asyncapi > asyncapi.json
    """
    from owed.feed.asyncapi import document  # It loads the broker's client, which `owed events` can spare.

    if choice.json:
        emit([json.loads(document())])
    else:
        write(document())


def _print(event: LedgerEvent) -> None:
    subject = (event.job, event.destination, format_instant(event.period) if event.period else None)
    details = " ".join(f"{name}={value}" for name, value in event.details().items())
    say(
        Tinted(f"{event.position:>7} {format_instant(event.time.replace(microsecond=0))}", "dim"),
        Tinted(f"{event.type:20}", "bold"),
        *filter(None, subject),
        Tinted(details, "dim"),
    )
