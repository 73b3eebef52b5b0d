"""The checker has teeth: each kind of breach, made up, is found."""

from datetime import UTC, datetime

import pytest

from owed.views import PeriodRow
from tests.faults import plan
from tests.faults.checker import breaches_of_effects, breaches_of_feed
from tests.faults.load import REWOUND
from tests.faults.site import Effect

NOON = datetime(2025, 9, 2, 12, tzinfo=UTC)
A, B, C, OTHER_B = "1 0 a", "2 1 b", "3 2 c", "2 1 other"


@pytest.mark.parametrize(
    ("job", "state", "uncertain", "times", "sound"),
    [
        ("quick-off", "completed", False, 1, True),
        ("quick-off", "completed", False, 2, False),
        ("idempotent-off", "completed", False, 2, True),
        ("quick-off", "completed", False, 0, False),
        ("quick-off", "unknown", True, 1, True),
        ("quick-off", "skipped", False, 1, False),
        ("quick-off", "failed_before_effect", False, 1, False),
    ],
)
def test_effects_and_answers_must_agree(job, state, uncertain, times, sound):
    row = PeriodRow.model_construct(job=job, period=NOON, state=state, uncertain=uncertain)
    effects = [Effect(job, NOON, "python-1")] * times
    assert (not list(breaches_of_effects([row], effects, effects))) == sound


@pytest.mark.parametrize(
    ("lines", "sound"),
    [
        ([A, B, C], True),
        ([A, C], False),
        ([A, B, B, C], False),
        ([A, OTHER_B, C], False),
        ([A, OTHER_B, REWOUND, B, C], True),
        ([A, OTHER_B, REWOUND, C], False),
    ],
)
def test_a_subscriber_must_see_the_whole_log_in_order(lines, sound):
    assert (not list(breaches_of_feed([A, B, C], lines))) == sound


def test_a_seed_stands_for_one_plan_of_as_many_faults_as_were_asked_for():
    first, again, other = (
        [fault for each in plan.rounds(500, seed) for fault, _ in each] for seed in (1, 1, 2)
    )
    assert first == again != other
    assert len(first) == 500
    assert {fault.kind for fault in first} == {fault.kind for fault in plan.FAULTS}
