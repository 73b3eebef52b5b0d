"""Holds the promise against what the jobs really did. It knows the load and the API, and no rule's code."""

from collections import Counter
from datetime import timedelta

from tests.faults import load
from tests.faults.site import now, until

_SECOND = timedelta(seconds=1)


def check(site):
    """Raise on any breach. Jobs may be running meanwhile. Returns the periods that were checked."""
    cutoff = now()
    until("all that is due is on record", lambda: not _unrecorded(site, cutoff))
    before = site.effects()
    rows = until("the periods are read", lambda: list(site.client.periods()))
    breaches = [
        *breaches_of_effects(rows, before, site.effects()),
        *(breach for job in load.JOBS for breach in _breaches_of_calendar(site, job, rows, cutoff)),
        *_breaches_of_books(site),
        *_breaches_for_subscriber(site),
        *(f"{name} ended by itself" for name, process in site.processes.items() if process.unasked_exits),
    ]
    assert not breaches, f"{len(breaches)} breaches of the promise:\n" + "\n".join(breaches[:30])
    return [row for row in rows if row.period <= cutoff]


def check_at_rest(site):
    """Once the faults have ceased every job runs again, and no attempt of their time stays in progress."""
    site.wait_for_jobs(load.JOBS)
    until("the jobs are paused", lambda: site.client.pause("*"))
    until("all attempts have ended", lambda: not list(site.client.periods(states="claimed")))
    until("the jobs are resumed", lambda: site.client.resume("*"))
    return check(site)


def breaches_of_effects(rows, before, after):
    """`before` and `after` are the effects as they were before and after the rows were read."""
    answers = {(row.job, row.period): row for row in rows}
    counts = Counter((effect.job, effect.period) for effect in after)
    for (job, period), count in counts.items():
        if count > 1 and not load.JOBS.get(job, {}).get("idempotent"):
            yield f"{job} {period} took effect {count} times"
    for key, row in answers.items():
        if row.state == "completed" and key not in counts:
            yield f"{row.job} {row.period} is completed without an effect"
    for effect in before:
        row = answers.get((effect.job, effect.period))
        if effect.job in load.JOBS and not (row and (row.state in ("completed", "claimed") or row.uncertain)):
            yield f"{effect.job} {effect.period} took effect, but is {row and (row.state, row.reason)}"


def _unrecorded(site, cutoff):
    return any(row.period <= cutoff for row in site.client.periods(states="unrecorded"))


def _breaches_of_calendar(site, job, rows, cutoff):
    """The load's schedules are a first second and a step, so a walk of the seconds finds every period."""
    span, step = load.JOBS[job]["schedule"].split()[0].split("/")
    seconds = range(0 if span == "*" else int(span.partition("-")[0]), 60, int(step))
    born = until("the job is read", lambda: site.client.job(job)).versions[0].effective
    answers = Counter(row.period for row in rows if row.job == job and row.period <= cutoff)
    instant = born.replace(microsecond=0)
    while (instant := instant + _SECOND) <= cutoff:
        if (count := answers[instant]) != (instant.second in seconds):
            yield f"{job} {instant} has {count} answers"


def _breaches_of_books(site):
    audit = until("the audit is done", site.client.audit)
    if audit.faults:
        yield f"the audit finds {audit.faults} faults: {audit.examples}"
    replay = until("the replay is done", lambda: site.client.replay(verify=True))
    if replay.differences:
        yield f"a replay differs in {replay.differences} rows: {replay.examples}"


def _breaches_for_subscriber(site):
    log = until("the log is read", lambda: [load.event_line(event) for event in site.client.events()])
    file = site.folder / load.EVENTS
    until("the subscriber has the log's last event", lambda: f"{log[-1]}\n" in file.read_text())
    return breaches_of_feed(log, file.read_text().split("\n")[:-1])


def breaches_of_feed(log, lines):
    """Each event follows the one before. Only after being told of a restore may the subscriber go back."""
    seen, may_go_back = [], False
    for line in lines:
        if line == load.REWOUND:
            may_go_back = True
            continue
        previous = int(line.split()[1])  # There is one workspace, so this also counts the events before.
        if may_go_back:
            del seen[previous:]
        if previous != len(seen):
            yield f"after event {len(seen)} the subscriber got {line}"
            return
        seen.append(line)
        may_go_back = False
    if missed := [line for line, got in zip(log, seen, strict=False) if line != got]:
        yield f"the subscriber never got {len(missed)} events, from {missed[0]}"
