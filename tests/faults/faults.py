"""The faults. Each takes the site and a source of chance, and returns once its cause is gone."""

import shutil
import time
from contextlib import suppress
from urllib.parse import quote

from owed.broker.management import call_management
from owed.errors import Unavailable
from tests.faults.site import until

QUEUES = (
    *(f"owed.ledger.{name}" for name in ("ticks", "commands", "agents")),
    *(f"owed.agent.default.{agent}.{kind}" for agent in ("python", "shell") for kind in ("short", "long")),
)
EXCHANGES = ("owed.agents", "owed.events")
LINGERING = {0.3: 33, 1: 33, 2: 30, 12: 3, 35: 1}
"""Seconds, with their weights. Mostly a moment; now and then past every time-out, or even past a lease."""


def linger(random):
    [seconds] = random.choices(list(LINGERING), list(LINGERING.values()))
    time.sleep(seconds)


def kill(site, random, name):
    process = site.processes[name]
    process.kill()
    time.sleep(random.random())
    process.start()


def freeze(site, random, name):
    with site.processes[name].frozen():
        linger(random)


def kill_leader(site, _, service):
    """Returns the seconds until the standby was at work."""
    leader, standby = site.pair(service)
    killed_at = time.monotonic()
    leader.kill()
    until(f"the standby {service} takes over", lambda: standby.led_at > killed_at)
    seconds = standby.led_at - killed_at
    leader.start()
    return seconds


def freeze_leader(site, random, service):
    freeze(site, random, max(site.replicas(service), key=lambda process: process.led_at).name)


def depose_leader(site, _, service):
    """It wakes with all that it had in hand, after the standby has taken over and done work."""
    leader, standby = site.pair(service)
    with leader.frozen():
        frozen_at = time.monotonic()
        until(f"the standby {service} takes over", lambda: standby.led_at > frozen_at)
        site.wait_for_work(["python"])
    until(f"the woken {service} steps back", lambda: leader.standing_by or leader.led_at > standby.led_at)


def crash_postgres(site, _):
    site.postgres.kill()
    site.postgres.start()


def lose_commit_reply(site, _):
    proxy = site.proxies["ledger"]
    proxy.lose_reply_to = b"COMMIT\0"
    until("the ledger commits", lambda: not proxy.lose_reply_to)


def kill_broker(site, _):
    site.broker.kill()
    site.broker.start()


def wipe_broker(site, _):
    site.broker.kill()
    shutil.rmtree(site.broker.folder / "data")
    site.broker.start()


def raise_memory_alarm(site, random):
    def alarmed():
        with suppress(Unavailable):
            return not call_management(site.broker.management_url, "GET", "health/checks/alarms")
        return True

    control = site.broker.program()
    control.run("set_vm_memory_high_watermark", "absolute", "1MB")
    until("the alarm is raised", alarmed)
    linger(random)
    control.run("set_vm_memory_high_watermark", "0.6")


def delete(site, _, kind, name):
    path = f"{kind}/%2F/{quote(name)}"
    until(f"{name} is there to delete", lambda: call_management(site.broker.management_url, "DELETE", path))


def delete_queue(site, random):
    delete(site, random, "queues", random.choice(QUEUES))


def delete_exchange(site, random):
    delete(site, random, "exchanges", random.choice(EXCHANGES))


def cut_link(site, random, agent):
    site.proxies[agent].cut()
    linger(random)
    site.proxies[agent].mend()


def silence_link(site, random, agent):
    site.proxies[agent].silence()
    linger(random)
    site.proxies[agent].mend()
