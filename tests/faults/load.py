"""The load: jobs, the handlers that carry them out, and a subscriber. Each leaves its trace in a file.

`python -m tests.faults.load agent|subscriber` runs one of the two in the folder that FOLDER names.
"""

import asyncio
import logging
import os
import sys
from pathlib import Path

import owed
from owed.instants import format_instant

EFFECTS, EVENTS = "effects", "events"
REWOUND = "rewound"
"""The subscriber's line for having been told that the log is no longer the one that it followed."""
CONSUMER_TIMEOUT_SECONDS = 10
LONG_JOB = "long"

_EFFECT = f'echo "$OWED_JOB $OWED_PERIOD $WORKER" >> "$FOLDER/{EFFECTS}"'
_LOOK = f'grep -q "^$OWED_JOB $OWED_PERIOD " "$FOLDER/{EFFECTS}" || exit 3'
_AGAIN = {"retries": 3, "retry_delay": "1s"}


def _handler(seconds=0.0, **keys):
    return {"agent": "python", "handler": "act", "params": {"seconds": seconds}, **keys}


def _command(line, **keys):
    return {"agent": "shell", "command": line, **keys}


# Schedules are out of step, so that at any instant some slot is free and some attempt is under way.
_KINDS = {
    "quick": ("*/2", _handler()),
    "odd": ("1-59/2", _handler()),
    "slow": ("*/4", _handler(3)),
    "idempotent": ("*/3", _handler(1, idempotent=True, **_AGAIN)),
    "reconciled": ("1-59/3", _handler(1, reconcile="look", **_AGAIN)),
    "balking": ("2-59/5", _handler(handler="balk", **_AGAIN)),
    "command": ("*/2", _command(_EFFECT)),
    "odd-command": ("1-59/4", _command(_EFFECT)),
    "slow-command": ("*/5", _command(f"sleep 1; {_EFFECT}; sleep 1", reconcile=_LOOK, **_AGAIN)),
}
JOBS = {
    f"{kind}-{policy}": {"schedule": f"{seconds} * * * * *", "catch_up": policy, **keys}
    for kind, (seconds, keys) in _KINDS.items()
    for policy in ("off", "once", "every")
} | {LONG_JOB: {"schedule": "*/5 * * * * *", **_handler(CONSUMER_TIMEOUT_SECONDS + 4)}}
NEWCOMER = {"schedule": "* * * * * *", **_handler()}


def _write(file, line):
    with Path(os.environ["FOLDER"], file).open("a") as output:
        output.write(f"{line}\n")


def _subject(run):
    return f"{run.job} {format_instant(run.period)} "


async def act(run):
    await asyncio.sleep(run.params["seconds"] / 2)
    _write(EFFECTS, _subject(run) + os.environ["WORKER"])
    await asyncio.sleep(run.params["seconds"] / 2)


async def balk(run):
    if run.attempt == 1:
        raise owed.NoEffect("not at the first attempt")
    await act(run)


async def look(run):
    found = f"\n{_subject(run)}" in "\n" + Path(os.environ["FOLDER"], EFFECTS).read_text()
    return owed.Confirmed() if found else owed.NothingFound()


def run_agent():
    agent = owed.Agent("python", concurrency=20)
    for handler in (act, balk, look):
        agent.handler(handler)
    agent.run()


def event_line(event):
    return f"{event.position} {event.previous} {event.type} {event.time.isoformat()}"


def run_subscriber():
    """After a restore it does as the error says, and goes on from the position that came with the backup."""
    while True:
        try:
            for event in owed.subscribe("witness"):
                _write(EVENTS, event_line(event))
        except owed.Invalid as error:
            if "restored" not in str(error):
                raise
            _write(EVENTS, REWOUND)


if __name__ == "__main__":
    logging.basicConfig(format="%(asctime)s %(message)s")
    {"agent": run_agent, "subscriber": run_subscriber}[sys.argv[1]]()
