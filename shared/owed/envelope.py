"""The messages between the console and the ledger."""

from pydantic import AwareDatetime, BaseModel, ConfigDict

from owed.commands import Command
from owed.fields import Id, Instance, Label, Name
from owed.results import Result


class Envelope(BaseModel):
    """A command on its way to the ledger. It is applied once however often it is sent, and never late."""

    model_config = ConfigDict(extra="forbid")

    id: Id
    expires: AwareDatetime
    workspace: Name
    actor: Label
    reply_to: Instance
    command: Command


class Answer(BaseModel):
    """Sent to the console that asked, after the commit."""

    id: str
    result: Result
