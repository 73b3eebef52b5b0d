"""Which faults a seed stands for, in rounds whose faults overlap."""

from collections.abc import Callable
from functools import partial
from random import Random
from typing import NamedTuple

from tests.faults import faults, restores, rubbish
from tests.faults.site import AGENTS

MOST_AT_ONCE = 5
SERVERS = {"postgres", "broker"}
EVERYTHING = "everything"


class Fault(NamedTuple):
    kind: str
    target: str
    """A round has one fault at most for each target."""
    weight: float
    inject: Callable


def _of_processes():
    for name in ("scheduler", "console", *AGENTS):
        part, share = ("an agent", 0.5) if name in AGENTS else (f"the {name}", 1)
        yield Fault(f"kill -9 of {part}", name, 5 * share, partial(faults.kill, name=name))
        yield Fault(f"SIGSTOP of {part}", name, 7 * share, partial(faults.freeze, name=name))
    for service in ("ledger", "dispatcher"):
        for kind, weight, inject in (
            (f"kill -9 of the leading {service}", 6, faults.kill_leader),
            (f"SIGSTOP of the leading {service}", 7, faults.freeze_leader),
            (f"SIGSTOP of the {service} until deposed", 0.7, faults.depose_leader),
        ):
            yield Fault(kind, service, weight, partial(inject, service=service))


def _of_links():
    for name in AGENTS:
        yield Fault("agent's link closed", f"{name} link", 3, partial(faults.cut_link, agent=name))
        yield Fault("agent's link silent", f"{name} link", 1, partial(faults.silence_link, agent=name))


def _restores():
    for kind, restore in (
        ("restore, told by an agent", restores.restore_with_witness),
        ("restore, told by `owed restored`", restores.restore_and_declare),
    ):
        for in_place in (False, True):
            yield Fault(kind, EVERYTHING, 0.25, partial(restore, in_place=in_place))


FAULTS = [
    *_of_processes(),
    *_of_links(),
    *_restores(),
    Fault("PostgreSQL crashed", "postgres", 4, faults.crash_postgres),
    Fault("commit's reply lost", "postgres", 6, faults.lose_commit_reply),
    Fault("RabbitMQ killed", "broker", 0.8, faults.kill_broker),
    Fault("RabbitMQ wiped", "broker", 0.8, faults.wipe_broker),
    Fault("RabbitMQ memory alarm", "broker", 2, faults.raise_memory_alarm),
    Fault("queue deleted", "broker", 7, faults.delete_queue),
    Fault("exchange deleted", "broker", 3, faults.delete_exchange),
    Fault("malformed messages", "messages", 5, rubbish.send_malformed),
    Fault("oversized message", "messages", 3, rubbish.send_oversized),
]


def rounds(count, seed):
    """Lists of (fault, its own source of chance), `count` in all. A restore has its round to itself."""
    random, gathered = Random(seed), []
    drawn = random.choices(FAULTS, [fault.weight for fault in FAULTS], k=count)
    for fault in drawn:
        # Into the first round that has room, among the last few: so the rounds fill, and stay mixed.
        fitting = (each for each in gathered[-4:] if _fits(fault, {other.target for other, _ in each}))
        if (chosen := next(fitting, None)) is None:
            gathered.append(chosen := [])
        chosen.append((fault, Random(random.random())))
    return gathered


def _fits(fault, targets):
    return (
        len(targets) < MOST_AT_ONCE
        and fault.target not in targets
        and EVERYTHING not in {*targets, fault.target}
    )
