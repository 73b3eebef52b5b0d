"""The doctor's checks of the ledger. Those of one workspace say nothing of another."""

from collections import Counter
from collections.abc import Collection, Iterator
from datetime import timedelta

from owed.instants import format_duration, format_instant
from owed.monitoring import Check, fault, ok, warning
from owed.receivers import PREFIX, Receiver, named, plain_name, route
from owed_ledger.model.job import Job
from owed_ledger.reading import outbox
from owed_ledger.reading.agents import agents, set_aside
from owed_ledger.reading.services import at_work
from owed_ledger.reading.snapshot import Snapshot
from owed_ledger.reading.status import findings

_MOST_NAMED = 5
_RECENT = timedelta(days=1)


def checkup(snapshot: Snapshot, workspace: str | None) -> list[Check]:
    """Of one workspace, or of all."""
    catalogue = snapshot.catalogue
    names = sorted(catalogue.workspaces) if workspace is None else [catalogue.workspace(workspace).name]
    jobs = [job for name in names for job in snapshot.matching(name, "*")]
    receivers = {
        receiver: why
        for receiver, why in outbox.receivers(snapshot.connection).items()
        if workspace is None or receiver.serves(workspace)
    }
    return [
        _services(snapshot),
        *_holds(snapshot, names),
        *_periods(snapshot, jobs),
        _agents(snapshot, names),
        *_routes([job for job in jobs if not job.latest.removal], receivers),
        *_deliveries(snapshot, receivers),
        _set_aside(snapshot, workspace),
    ]


def _services(snapshot: Snapshot) -> Check:
    working = at_work(snapshot.connection)
    if not (absent := [service for service, works in working.items() if not works]):
        return ok("services", f"at work: {', '.join(working)}")
    commands = dict.fromkeys("dispatcher" if service == "feed" else service for service in absent)
    remedy = f"run `owed serve {' '.join(commands)}`; if it is running, its log says what it is waiting for"
    return fault("services", f"not at work: {', '.join(absent)}", remedy)


def _holds(snapshot: Snapshot, names: list[str]) -> Iterator[Check]:
    for name in names:
        if not (suspension := snapshot.catalogue.workspaces[name].suspension):
            continue
        resume = f"`owed workspace resume {name}`"
        if suspension.restored_from:
            detail = (
                f"{name} is on hold, restored from a backup of {format_instant(suspension.restored_from)}"
            )
            yield fault("restore", detail, f"review `owed status --workspace {name}`, then run {resume}")
        else:
            yield warning("workspaces", f"{name} was suspended by {suspension.by}", f"to go on, run {resume}")


def _periods(snapshot: Snapshot, jobs: list[Job]) -> Iterator[Check]:
    troubles = [tally for tally, kind in findings(snapshot, jobs) if kind != "in_hand"]
    if late := [tally for tally in troubles if tally.state == "unrecorded"]:
        age = format_duration(snapshot.now - min(tally.period for tally in late), most_units=2)
        detail = f"due but unrecorded: {sum(tally.periods for tally in late):,}, the oldest for {age}"
        yield fault("periods", detail, "get the scheduler, RabbitMQ and the ledger to work; they catch up")
    else:
        yield ok("periods", "every period that is due is on record")
    places = snapshot.catalogue.places
    if troubled := {_title(places[each.slot].job) for each in troubles if each.state != "unrecorded"}:
        yield warning("debts", f"a person is needed for {_some(troubled)}", "`owed status` says what to do")


def _agents(snapshot: Snapshot, names: list[str]) -> Check:
    needed = [(name, agent) for name in names for agent in agents(snapshot, name) if agent.destinations]
    away = [(name, agent) for name, agent in needed if not agent.online]
    # A suspended workspace has no work to give.
    if not (away := [each for each in away if not snapshot.catalogue.workspaces[each[0]].suspension]):
        return ok("agents", "no destination waits for an agent that is offline")
    listed = [f"{_within(name, agent.agent)} (destinations: {agent.destinations:,})" for name, agent in away]
    workspace, agent = away[0]
    command = f"owed agent run {agent.agent}" + (
        f" --workspace {workspace}" if workspace != "default" else ""
    )
    return fault("agents", f"offline: {_some(listed)}", f"start each on its host, as with `{command}`")


def _routes(jobs: list[Job], receivers: Collection[Receiver]) -> Iterator[Check]:
    wishes = Counter((job.workspace, job.latest.definition.notify) for job in jobs)
    unknown = {
        (workspace, name)
        for workspace, notify in wishes
        for name in notify
        if not named(receivers, workspace, name)
    }
    if unknown:
        workspace, name = min(unknown)
        variable = PREFIX + plain_name(name).upper()
        sharing = f" and {variable}__WORKSPACES={workspace}" if workspace != "default" else ""
        detail = (
            f"jobs notify {_some([_within(*each) for each in unknown])}, which no running dispatcher has"
            " as a receiver; those alerts go to `default`, if there is one"
        )
        yield fault("receivers", detail, f"mend `notify`, or give the dispatcher {variable}=URL{sharing}")
    if unheard := sum(count for wish, count in wishes.items() if not route(receivers, *wish)):
        remedy = f"give the dispatcher {PREFIX}DEFAULT=URL; {PREFIX}DEFAULT__WORKSPACES shares it"
        yield warning("receivers", f"jobs whose alerts reach nobody: {unheard:,}", remedy)
    elif not unknown:
        yield ok("receivers", "every job's alerts have a receiver")


def _deliveries(snapshot: Snapshot, receivers: dict[Receiver, str | None]) -> Iterator[Check]:
    waiting = outbox.waiting(snapshot.connection)
    for receiver, why in receivers.items():
        if why:
            retried = "; its message is kept and will be tried again" if receiver.id in waiting else ""
            remedy = f"check it and {receiver.variable}, then run `owed alert test {receiver.name}`"
            yield fault("deliveries", f"the receiver {receiver.name} fails: {why}{retried}", remedy)
    if receivers and not any(receivers.values()):
        yield ok("deliveries", f"no delivery is failing to {_some({each.name for each in receivers})}")


def _set_aside(snapshot: Snapshot, workspace: str | None) -> Check:
    if not (recent := [each for each in set_aside(snapshot, workspace) if snapshot.now - each.at < _RECENT]):
        return ok("set-aside", "the ledger has set no message aside in the last day")
    command = "owed set-aside " + (f"--workspace {workspace}" if workspace else "--installation")
    detail = f"messages that the ledger could not use in the last day: {len(recent):,}"
    return warning("set-aside", detail, f"`{command}` shows their senders and causes")


def _title(job: Job) -> str:
    return _within(job.workspace, job.name)


def _within(workspace: str, name: str) -> str:
    return name if workspace == "default" else f"{name} in {workspace}"


def _some(names: Collection[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(sorted(names)[:_MOST_NAMED]) + more
