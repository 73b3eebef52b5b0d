"""The messages between scheduler, ledger, dispatcher and agents. Each is one JSON object.

They are plain dataclasses, checked by pydantic only where they come off the wire.
"""

from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import AwareDatetime, Field, TypeAdapter

from owed.fields import Id, Instance
from owed.states import Finding, Outcome, Stage, Trigger

T = TypeVar("T")

LEASE_SECONDS = 30
MOST_PER_MESSAGE = 1_000
MOST_OUTPUT_CHARACTERS = 65_536
MOST_MESSAGE_BYTES = 4 * 2**20
"""For a message to the ledger; a larger one is set aside unread."""

DeadlineClass = Literal["short", "long"]
Remark = Annotated[str, Field(max_length=500, pattern=r"^[^\x00]*$")]
Count = Annotated[int, Field(ge=0, lt=2**31)]
Batch = Annotated[list[T], Field(max_length=MOST_PER_MESSAGE)]


@dataclass(slots=True)
class Tick:
    """These jobs have a period past their reference point. The ledger works out which, itself."""

    type: Literal["tick", "catch_up"]
    at: AwareDatetime
    running_since: AwareDatetime
    """When this scheduler started: it saw no period before that."""
    jobs: Batch[str]


@dataclass(slots=True)
class OfferedRun:
    run: str
    slot: int | None = None
    """One process never runs two attempts of one slot at once. A reconciliation has none."""


@dataclass(slots=True)
class Offer:
    """A prompt to claim. Dropping one loses nothing: what stays pending is offered again."""

    runs: list[OfferedRun]


@dataclass(slots=True)
class Claim:
    """Asks for a run, or, among the renewals, says that its attempt goes on."""

    run: Id
    claim: Id


@dataclass(slots=True)
class Note:
    """What an attempt has learnt before its outcome."""

    run: Id
    claim: Id
    reference: Remark | None = None
    stage: Stage | None = None


@dataclass(slots=True)
class Output:
    """The tail of an attempt's output. Each replaces the one before."""

    run: Id
    claim: Id
    text: Annotated[str, Field(max_length=MOST_OUTPUT_CHARACTERS, pattern=r"^[^\x00]*$")]
    dropped: Annotated[int, Field(ge=0, lt=2**62)] = 0
    """How many characters came before `text`."""


@dataclass(slots=True)
class Report:
    """How an attempt ended (an outcome), or what a reconciliation found (a finding)."""

    run: Id
    claim: Id
    outcome: Outcome | Finding
    stage: Stage | None = None
    reference: Remark | None = None
    detail: Remark | None = None
    exit_code: Annotated[int, Field(ge=-(2**31), lt=2**31)] | None = None
    ended: bool = True
    """False where the work may still be going on, as with a thread that cannot be stopped."""


@dataclass(slots=True)
class Witness:
    """The latest grant that an agent saw. A ledger that lacks it was restored from a backup."""

    ledger: Id
    run: Id
    claim: Id
    at: AwareDatetime


@dataclass(slots=True)
class Presence:
    host: Remark
    concurrency: Count
    room: Count
    leaving: bool = False


@dataclass(slots=True)
class AgentMessage:
    """All that one agent process has to say. It says each thing again until it is answered."""

    instance: Instance
    presence: Presence | None = None
    witness: Witness | None = None
    host: Remark | None = None
    """Goes on record with the attempts that this message's claims begin."""
    claims: Batch[Claim] = field(default_factory=list)
    renewals: Batch[Claim] = field(default_factory=list)
    notes: Batch[Note] = field(default_factory=list)
    outputs: Batch[Output] = field(default_factory=list)
    reports: Batch[Report] = field(default_factory=list)


@dataclass(slots=True)
class Command:
    """How to run a command. Values reach it through its environment."""

    line: str
    shell: str | None = None
    cwd: str | None = None
    stdin: str | None = None
    env: dict[str, str] = field(default_factory=dict)
    env_file: str | None = None


@dataclass(slots=True)
class Grant:
    """A committed claim, with all that the attempt needs. It has a handler or a command."""

    claim: str
    job: str
    destination: str
    period: datetime
    period_date: date
    previous_period: datetime | None
    trigger: Trigger
    attempt: int
    operation_key: str
    delayed: bool = False
    content_version: str | None = None
    params: dict[str, Any] = field(default_factory=dict)
    timeout_seconds: float | None = None
    handler: str | None = None
    command: Command | None = None
    reconcile: bool = False
    """True where the task is to look for an earlier attempt's effect, and to report a finding."""
    reference: str | None = None


@dataclass(slots=True)
class Refusal:
    """`lapsed`: the claim had won, but its lease ran out. An agent that never started should say so."""

    claim: str
    reason: Literal["gone", "lapsed"]


@dataclass(slots=True)
class LedgerReply:
    """Sent to one agent process, after the commit."""

    ledger: str
    at: datetime
    grants: list[Grant] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)
    noted: list[Note] = field(default_factory=list)
    reported: list[str] = field(default_factory=list)
    """Claims whose report need not be sent again."""
    stop: list[str] = field(default_factory=list)
    """Claims whose attempt must be stopped: by an operator, or at the run time limit."""


class Codec(Generic[T]):
    """JSON for one kind of message. Fields at their default are left out."""

    def __init__(self, kind: type[T]) -> None:
        self.adapter = TypeAdapter(kind)
        self.decode = self.adapter.validate_json

    def encode(self, message: T) -> bytes:
        return self.adapter.dump_json(message, exclude_defaults=True)


TICK_CODEC = Codec(Tick)
OFFER_CODEC = Codec(Offer)
AGENT_CODEC = Codec(AgentMessage)
REPLY_CODEC = Codec(LedgerReply)
