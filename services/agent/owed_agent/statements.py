"""The file named by OWED_OUTPUT, to which a command appends `reference=` and `stage=` lines."""

import os
import tempfile
from contextlib import suppress
from typing import Self

from owed.states import STAGE_RANKS, Stage

_MOST_BYTES = 65_536
_STAGES: dict[str, Stage] = {stage: stage for stage in STAGE_RANKS if stage}


class Statements:
    def __init__(self) -> None:
        descriptor, self.path = tempfile.mkstemp(prefix="owed-output-")
        os.close(descriptor)
        self.reference: str | None = None
        self.stage: Stage | None = None
        self.misspelt_stage = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):
            os.unlink(self.path)

    def refresh(self, *, final: bool) -> bool:
        """Read the file again, and say whether it told anything new. A line counts once it is whole."""
        before = self.reference, self.stage
        lines = self._lines()
        for line in lines if final else lines[:-1]:
            key, _, value = (part.strip() for part in line.partition("="))
            if key.lower() == "reference":
                self.reference = value or self.reference
            elif key.lower() == "stage":
                stage = _STAGES.get(value.lower())
                self.misspelt_stage |= stage is None
                self.stage = max(self.stage, stage, key=STAGE_RANKS.__getitem__)
        return (self.reference, self.stage) != before

    def _lines(self) -> list[str]:
        """From the path each time, since a command may truncate or replace the file."""
        try:
            size_bytes = os.stat(self.path).st_size
            if not size_bytes:
                return []
            with open(self.path, "rb") as file:
                skipped = file.seek(max(size_bytes - _MOST_BYTES, 0))
                lines = file.read(_MOST_BYTES).decode("utf-8-sig", "replace").split("\n")
        except OSError:
            return []
        return lines[1:] if skipped else lines
