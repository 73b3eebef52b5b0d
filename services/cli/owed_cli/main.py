"""The entry point: whatever goes wrong ends as one plain message and an exit code.

Typer itself exits 2 on wrong usage, 130 on Ctrl-C, and 1 without a word when the output's pipe is closed.
"""

import gc
import io
import sys

from owed.errors import OwedError
from owed_cli.output import complain
from owed_cli.tree import root

_ALLOCATIONS_PER_COLLECTION = 100_000
"""Python's own 700 would walk the imports, or a service's batch, many times over while it is being built."""


def tune_process() -> None:
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    # httpx would load its own command line, with Click, Rich and Pygments. It does without if that fails.
    sys.modules["httpx._main"] = None  # type: ignore[assignment]


def main() -> None:
    tune_process()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        root()(prog_name="owed")
    except (OwedError, OSError) as error:
        complain(str(error))
        sys.exit(1)
    finally:
        gc.freeze()  # Spares the interpreter a last walk over everything as it exits.
