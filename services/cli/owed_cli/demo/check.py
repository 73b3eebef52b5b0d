"""`owed demo --check`: settle both debts through the client, and hold the result against the provider."""

from collections.abc import Iterator
from typing import NamedTuple

from owed.errors import Refused
from owed.views import PeriodDetail
from owed_cli.demo.story import TUESDAY, WEDNESDAY, Demo


class Finding(NamedTuple):
    claim: str
    expected: object
    found: object

    @property
    def holds(self) -> bool:
        return self.found == self.expected


def recover_and_verify(demo: Demo) -> Iterator[Finding]:
    owed = [(each.job, each.period.date().isoformat(), each.state) for each in demo.client.status().concerns]
    yield Finding(
        "Tuesday's update and Wednesday's newsletter are owed",
        [("daily-update", TUESDAY, "failed_before_effect"), ("newsletter", WEDNESDAY, "unknown")],
        owed,
    )
    yield from _tuesday(demo)
    yield from _newsletter(demo)
    keys = [delivery.key for delivery in demo.provider.deliveries]
    yield Finding("The provider took nothing twice", 0, len(keys) - len(set(keys)))
    yield Finding("Nothing is owed any more", 0, demo.client.status().owed)


def _tuesday(demo: Demo) -> Iterator[Finding]:
    client = demo.client
    plan = client.create_plan("daily-update")
    selected = [(item.first.date().isoformat(), item.count, item.content_version) for item in plan.items]
    yield Finding("The plan selects Tuesday alone", [(TUESDAY, 1, "t1")], selected)

    client.release_plan(plan.id)
    demo.background.until("the plan to end", lambda: client.plan(plan.id).state != "running")
    [period] = client.show("daily-update", TUESDAY)
    yield Finding(
        "The provider published Tuesday once, marked delayed, with t1",
        [("t1", True)],
        [(each.content, each.delayed) for each in demo.provider.delivered("site", TUESDAY)],
    )
    yield _agreement("Tuesday", period, demo, "site", TUESDAY)
    yield Finding(
        "Both attempts are in Tuesday's history",
        ["failed_before_effect", "succeeded"],
        [attempt.outcome for attempt in period.history],
    )


def _newsletter(demo: Demo) -> Iterator[Finding]:
    client = demo.client
    try:
        sent_again = client.recover("newsletter", WEDNESDAY).changed
    except Refused:
        sent_again = 0
    yield Finding("Sending the uncertain newsletter again is refused", 0, sent_again)

    client.reconcile("newsletter", WEDNESDAY)
    demo.background.until(
        "the reconciliation", lambda: not client.show("newsletter", WEDNESDAY)[0].reconciling
    )
    yield _agreement("the newsletter", client.show("newsletter", WEDNESDAY)[0], demo, "newsletter", WEDNESDAY)


def _agreement(subject: str, period: PeriodDetail, demo: Demo, channel: str, day: str) -> Finding:
    return Finding(
        f"The ledger has {subject} completed, with the provider's stage, reference and content",
        [
            ("completed", each.stage, each.reference, each.content)
            for each in demo.provider.delivered(channel, day)
        ],
        [(period.state, period.stage, period.reference, period.content_version)],
    )
