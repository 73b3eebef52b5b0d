"""Keeps the values of an `env_file` out of everything that leaves the agent."""

import re
from collections.abc import Iterable

MASK = "***"
SHORTEST_SECRET = 4
"""Masking a value such as `1` or `eu` would hide nothing, and would garble references."""


class Secrets:
    def __init__(self, values: Iterable[str] = ()) -> None:
        parts = {part.strip() for value in values for part in value.splitlines()}
        self._values = sorted((part for part in parts if len(part) >= SHORTEST_SECRET), key=len, reverse=True)
        # A lookahead, so that values that overlap are all found.
        self._pattern = re.compile(f"(?=({'|'.join(map(re.escape, self._values))}))")
        self.longest = len(self._values[0]) if self._values else 0

    def mask(self, text: str, start: int = 0, end: int | None = None) -> str:
        """`text[start:end]` with every secret masked, even one that the slice cuts through."""
        end = len(text) if end is None else end
        pieces: list[str] = []
        position = start
        for match in self._pattern.finditer(text) if self._values else ():
            begins, ends = match.span(1)
            if ends > position and begins < end:
                if begins >= position or not pieces:
                    pieces += [text[position:begins], MASK]
                position = ends
        return "".join([*pieces, text[position:end]])

    def settled_length(self, text: str) -> int:
        """How much of a growing text can be shown: its end may turn out to begin a secret."""
        for start in range(max(len(text) - self.longest + 1, 0), len(text)):
            rest = text[start:]
            if any(value.startswith(rest) for value in self._values):
                return start
        return len(text)
