"""How each state looks. A look has a shape as well as a colour, and comes with words."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from owed.states import State

Shape = Literal["failed", "uncertain", "held", "unrecorded", "moving", "closed", "done"]


class Look(NamedTuple):
    shape: Shape
    words: str
    meaning: str


LOOKS: dict[State, Look] = {
    "failed": Look("uncertain", "failed", "The attempt failed, and an effect is not ruled out."),
    "unknown": Look("uncertain", "unknown", "The attempt gave no verdict. It may have had its effect."),
    "unconfirmed": Look(
        "uncertain", "unconfirmed", "It took effect, at an earlier stage than the destination requires."
    ),
    "failed_before_effect": Look(
        "failed", "failed before effect", "The agent knows that nothing happened, so it is safe to run again."
    ),
    "awaiting_person": Look(
        "held", "awaiting person", "It is held until somebody runs it or disposes of it."
    ),
    "unrecorded": Look(
        "unrecorded", "unrecorded", "It is due, but not on record: the scheduler or the ledger may be down."
    ),
    "claimed": Look("moving", "claimed", "An attempt is in progress. Its effect is not confirmed yet."),
    "pending": Look("moving", "pending", "It has been offered, and waits for its agent to claim it."),
    "waiting": Look("moving", "waiting", "It will run when its slot or its retry time comes."),
    "skipped": Look("closed", "skipped", "It was not performed, and is not owed."),
    "expired": Look("closed", "expired", "It grew too old to perform, and is not owed."),
    "cancelled": Look("closed", "cancelled", "A person decided against it, so it is not owed."),
    "superseded": Look("closed", "superseded", "A later period replaced it, so it is not owed."),
    "completed": Look("done", "completed", "It reached the stage that the destination requires."),
}
"""The most pressing first."""

_RANKS = {state: rank for rank, state in enumerate(LOOKS)}


def by_urgency(states: Iterable[State]) -> list[State]:
    """A cell takes the look of the first, so no number of successes hides one debt."""
    return sorted(states, key=_RANKS.__getitem__)
