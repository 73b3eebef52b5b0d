"""When to say a thing again."""

FIRST_PAUSE_SECONDS = 2.0
LONGEST_PAUSE_SECONDS = 8.0
_SWEEP_SECONDS = 0.25


class Repeats:
    """Claim ids about which something is unanswered. One sweep serves them all, so none needs a timer."""

    def __init__(self) -> None:
        self._unsent: dict[str, None] = {}
        self._sent: dict[str, tuple[float, float]] = {}
        """When each is due again, and the pause that led there."""
        self._sweep_at = 0.0

    def __contains__(self, claim: str) -> bool:
        return claim in self._sent or claim in self._unsent

    def add(self, claim: str) -> None:
        self._sent.pop(claim, None)
        self._unsent[claim] = None

    def discard(self, claim: str) -> None:
        self._sent.pop(claim, None)
        self._unsent.pop(claim, None)

    def start_over(self) -> None:
        self._unsent = dict.fromkeys([*self._sent, *self._unsent])
        self._sent = {}

    def take_due(self, now: float) -> list[str]:
        """What must be sent now. It counts as sent from here on."""
        due = list(self._unsent)
        self._unsent.clear()
        self._sent.update(dict.fromkeys(due, (now + FIRST_PAUSE_SECONDS, FIRST_PAUSE_SECONDS)))
        if now >= self._sweep_at:
            self._sweep_at = now + _SWEEP_SECONDS
            for claim, (due_at, pause_seconds) in self._sent.items():
                if due_at <= now:
                    pause_seconds = min(pause_seconds * 2, LONGEST_PAUSE_SECONDS)
                    self._sent[claim] = (now + pause_seconds, pause_seconds)
                    due.append(claim)
        return due
