"""The fields of the forms. Each is named as its command names it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from owed_console.web.looks import LOOKS


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    label: str
    hint: str = ""
    kind: Literal["text", "check", "select", "radio"] = "text"
    options: tuple[tuple[str, str], ...] = ()
    required: bool = False


def _options(*pairs: tuple[str, str], plain: Iterable[str] = ()) -> tuple[tuple[str, str], ...]:
    return (*pairs, *((each, each.replace("_", " ")) for each in plain))


JOB = Field("job", "Job", "A name, or a pattern such as export-*.", required=True)
DESTINATION = Field("destination", "Destination", "Empty means every destination.")
RANGE = (
    JOB,
    DESTINATION,
    Field("from", "From", "A date in the job's zone, or an ISO instant."),
    Field("to", "To", "Not included. Empty means up to now."),
    Field("states", "Only in state", kind="select", options=_options(("", "any that applies"), plain=LOOKS)),
)
REASON = Field("reason", "Reason", "It goes on record, with your token's name.", required=True)
NOTE = Field("reason", "Reason", REASON.hint)

DISPOSITION = Field(
    "disposition",
    "Record as",
    kind="radio",
    required=True,
    options=(
        ("cancelled", "Cancelled: it should not happen"),
        ("expired", "Expired: it is too old to matter"),
        ("superseded", "Superseded: a later period replaces it"),
        ("skipped", "Skipped: it was passed over"),
    ),
)
SUPERSEDED_BY = Field("superseded_by", "Superseded by", "Empty means the latest completed period.")
FINDING = Field(
    "finding",
    "Did the effect happen?",
    kind="radio",
    required=True,
    options=(
        ("", "Ask the destination's own reconcile command or handler"),
        ("found", "I looked, and it is there"),
        ("not_found", "I looked, and nothing is there"),
    ),
)
REFERENCE = Field("reference", "Reference", "If it is there: the provider's id, or its address.")
STAGE = Field(
    "stage",
    "Stage",
    "If it is there: how far it got.",
    "select",
    _options(("", "not stated"), plain=("ran", "accepted", "visible")),
)
LOOKED_AT = Field(
    "looked_at", "Looked at", "Finding nothing covers only the attempts that began before this."
)
CONTENT = Field("content_version", "Content version", "What this one period delivers.", required=True)

UNTIL = Field("until", "Until", "A date or an ISO instant. Empty means until it is resumed.")
HOLD = Field("hold", "Keep the paused periods owed", "Otherwise they are skipped.", "check")
EXTRA = Field("extra", "Run even though a period is still owed", "That period stays owed.", "check")

PLAN_ACTIONS = _options(("run", "run, delayed"), plain=("expire", "supersede", "cancel"))
STALE = Field("stale", "Stale periods", "You can change each line in the draft.", "select", PLAN_ACTIONS)
STALE_AFTER = Field("stale_after", "Stale after", "Such as 7d. Empty: once a newer period has completed.")
TREATMENT = Field(
    "action", "What happens to them", kind="select", options=_options(("", "as now"), *PLAN_ACTIONS)
)
ORDER = Field(
    "order",
    "Order",
    kind="select",
    options=_options(("", "not stated"), plain=("current_first", "oldest_first")),
)
PACE = Field("pace", "Pace", "The least time between two runs, such as 30s.")
INCLUDE_SKIPPED = Field("include_skipped", "Include skipped periods", "Releasing reopens them.", "check")
BACKFILL = Field("backfill", "Backfill", "Reach back before the job was created. Needs From.", "check")

WORKSPACE = Field("name", "Name", required=True)
RUN_TIME_LIMIT = Field("run_time_limit", "Run time limit", "Such as 6h. Empty means no limit.")
