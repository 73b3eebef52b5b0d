"""Times, ages, counts and states, as people read them in a terminal."""

from owed.states import DISPOSED, IN_HAND, State, Trigger
from owed.wording import age, counted, relative, span, when
from owed_cli.output import Tinted

__all__ = ["CATCH_UP_ICON", "age", "counted", "relative", "span", "state_of", "trigger_of", "when"]

CATCH_UP_ICON = "↺"


def state_of(state: State) -> Tinted:
    if state == "completed":
        return Tinted(f"✓ {state}", "green")
    if state in IN_HAND:
        return Tinted(f"… {state}", "cyan")
    if state in DISPOSED:
        return Tinted(f"- {state}", "dim")
    if state in ("failed", "failed_before_effect"):
        return Tinted(f"✗ {state}", "red")
    return Tinted(f"! {state}", "yellow")


def trigger_of(trigger: Trigger | None) -> str:
    return f"{CATCH_UP_ICON} {trigger}" if trigger == "catchup" else trigger or ""
