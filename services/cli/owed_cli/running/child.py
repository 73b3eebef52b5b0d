"""One service as a child process: `python -m owed_cli.running.child SERVICE`.

Its standard input is a pipe that only the parent holds. However the parent dies, the pipe then ends.
"""

import os
import signal
import sys
import threading
import time

from owed.errors import OwedError
from owed_cli.main import tune_process
from owed_cli.output import complain

STOP_SECONDS = 10
"""How long a service may take to stop before it is killed."""
REFUSED_EXIT = os.EX_CONFIG
"""The service could not start, and has said why."""


def _end_with_parent() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(STOP_SECONDS)
    os._exit(1)


def _serve(name: str) -> None:
    threading.Thread(target=_end_with_parent, name="parent", daemon=True).start()

    tune_process()  # Before the slow imports, which gain from it.
    from owed.settings import Settings
    from owed_cli.running.logs import set_up_logging
    from owed_cli.running.services import run_service

    try:
        settings = Settings.load()
        set_up_logging(settings, name)
        run_service(name, settings)
    except OwedError as error:
        complain(str(error))
        sys.exit(REFUSED_EXIT)


if __name__ == "__main__":
    _serve(sys.argv[1])
