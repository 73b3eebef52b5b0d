"""Every change of state that the ledger allows. Any other is a bug, and is never committed."""

from owed.states import DISPOSED, State

_VERDICTS: frozenset[State] = frozenset(
    {"completed", "failed_before_effect", "failed", "unknown", "unconfirmed", "awaiting_person"}
)

TRANSITIONS: dict[State, frozenset[State]] = {
    "unrecorded": _VERDICTS - {"completed"} | DISPOSED | {"waiting", "pending"},
    "waiting": _VERDICTS | DISPOSED | {"pending"},
    "pending": _VERDICTS | DISPOSED | {"claimed"},
    "claimed": _VERDICTS - {"awaiting_person"},
    "failed_before_effect": _VERDICTS | DISPOSED | {"waiting"},
    "failed": _VERDICTS | DISPOSED | {"waiting"},
    "unknown": _VERDICTS | DISPOSED | {"waiting"},
    "unconfirmed": _VERDICTS | DISPOSED,
    "awaiting_person": DISPOSED | {"waiting", "unknown", "unconfirmed", "completed"},
    "completed": frozenset(),
    # By reopening, which leaves the period as its attempts left it.
    **dict.fromkeys(DISPOSED, _VERDICTS),
}
