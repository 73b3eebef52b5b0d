"""The end of what a command has printed, in bounded memory."""

import codecs

from owed.protocol import MOST_OUTPUT_CHARACTERS
from owed_agent.masking import Secrets


class Tail:
    """Text is masked when it is read out, as a whole, so it never matters where the pipe cut it."""

    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._text = ""
        self.characters = 0

    def add(self, chunk: bytes) -> None:
        """An empty chunk ends the stream."""
        text = self._decoder.decode(chunk, final=not chunk)
        self.characters += len(text)
        self._text = (self._text + text)[-(MOST_OUTPUT_CHARACTERS + self._secrets.longest) :]

    def read(self, *, final: bool) -> tuple[str, int]:
        """The masked tail, and how many characters came before it."""
        start = max(len(self._text) - MOST_OUTPUT_CHARACTERS, 0)
        end = None if final else self._secrets.settled_length(self._text)
        return self._secrets.mask(self._text, start, end), self.characters - len(self._text) + start
