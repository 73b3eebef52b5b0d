"""The entry point: whatever goes wrong ends as one plain message and an exit code.

Typer itself exits 2 on wrong usage, 130 on Ctrl-C, and 1 without a word when the output's pipe is closed.
"""

import io
import sys

from owed.errors import OwedError
from owed_cli.output import complain
from owed_cli.tree import root


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        root()(prog_name="owed")
    except (OwedError, OSError) as error:
        complain(str(error))
        sys.exit(1)
