"""Fits what an agent has to say to the protocol's limits, so that the ledger never sets it aside."""

import re

from owed.protocol import MOST_MESSAGE_BYTES, MOST_PER_MESSAGE, AgentMessage, Claim, Note, Output, Report

MOST_REMARK_CHARACTERS = 500
_UNSENDABLE = re.compile("[\0\ud800-\udfff]")
_BYTES_PER_CHARACTER = 6  # The worst that JSON does: \u001b.
_ITEM_BYTES = 320  # The ids, keys and numbers of any one item.
_ENVELOPE_BYTES = 8_192  # The instance, host, presence and witness.
_MOST_BESIDE_CLAIMS = 100


def sendable(text: str) -> str:
    return _UNSENDABLE.sub("\ufffd", text)


def remark(text: str | None) -> str | None:
    """The text as a detail or a reference. One that had to be cut ends in an ellipsis."""
    if not text:
        return None
    if len(text) > MOST_REMARK_CHARACTERS:
        text = text[: MOST_REMARK_CHARACTERS - 1] + "…"
    return sendable(text)


class Packer:
    """Fills messages in the order given, and begins another whenever one is full."""

    def __init__(self, instance: str) -> None:
        self.messages: list[AgentMessage] = []
        self._instance = instance
        self._free_bytes = self._free_places = 0

    def add_claims(self, claims: list[Claim], *, reports_to_follow: int) -> None:
        for start in range(0, len(claims), MOST_PER_MESSAGE):
            batch = claims[start : start + MOST_PER_MESSAGE]
            self._message_for(len(batch) * _ITEM_BYTES, len(batch)).claims.extend(batch)
        if claims and reports_to_follow > _MOST_BESIDE_CLAIMS:
            self._free_places = 0  # Work waits on a grant, and nothing waits on a report.

    def add_renewal(self, renewal: Claim) -> None:
        self._message_for(_ITEM_BYTES).renewals.append(renewal)

    def add(self, note: Note | None, output: Output | None, report: Report | None) -> None:
        """These are of one attempt, and travel together."""
        characters = (
            3 * MOST_REMARK_CHARACTERS if note or (report and (report.detail or report.reference)) else 0
        )
        if output:
            characters += len(output.text)
        message = self._message_for(3 * _ITEM_BYTES + characters * _BYTES_PER_CHARACTER)
        if note:
            message.notes.append(note)
        if output:
            message.outputs.append(output)
        if report:
            message.reports.append(report)

    def _message_for(self, size_bytes: int, places: int = 1) -> AgentMessage:
        if size_bytes > self._free_bytes or places > self._free_places:
            self.messages.append(AgentMessage(self._instance))
            self._free_bytes, self._free_places = MOST_MESSAGE_BYTES - _ENVELOPE_BYTES, MOST_PER_MESSAGE
        self._free_bytes -= size_bytes
        self._free_places -= places
        return self.messages[-1]
