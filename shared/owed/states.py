"""The ledger's vocabulary: states, triggers and stages."""

from typing import Literal

State = Literal[
    "waiting",
    "pending",
    "claimed",
    "failed_before_effect",
    "failed",
    "unknown",
    "unconfirmed",
    "awaiting_person",
    "unrecorded",
    "completed",
    "skipped",
    "superseded",
    "expired",
    "cancelled",
]
Disposition = Literal["skipped", "superseded", "expired", "cancelled"]
Trigger = Literal["scheduled", "catchup", "recovery", "retry", "manual"]
Stage = Literal["ran", "accepted", "visible"]
Outcome = Literal["succeeded", "failed_before_effect", "failed", "unknown"]
Finding = Literal["found", "not_found", "cannot_tell"]
Order = Literal["current_first", "oldest_first"]
PlanAction = Literal["run", "expire", "supersede", "cancel"]
NextAction = Literal["run", "reconcile", "decide", "check services"]

NEXT_ACTIONS: dict[State, NextAction] = {
    "failed_before_effect": "run",
    "failed": "reconcile",
    "unknown": "reconcile",
    "unconfirmed": "reconcile",
    "awaiting_person": "decide",
    "unrecorded": "check services",
}
IN_HAND: frozenset[State] = frozenset({"waiting", "pending", "claimed"})
"""Owed, and on its way without anybody's help."""
OWED: frozenset[State] = IN_HAND | frozenset(NEXT_ACTIONS)
DISPOSED: frozenset[State] = frozenset({"skipped", "superseded", "expired", "cancelled"})
UNASKED_SKIPS = ("missed", "no_agent", "slot_busy")
"""The reasons for `skipped` that nobody chose, and that therefore must not pass quietly."""

STAGE_RANKS: dict[Stage | None, int] = {None: 0, "ran": 1, "accepted": 2, "visible": 3}
