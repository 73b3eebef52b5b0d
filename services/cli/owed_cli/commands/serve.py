"""`owed serve`"""

from typing import Annotated

import typer
import uvloop

from owed.running import first_of
from owed.settings import Settings
from owed_cli.running.children import supervise
from owed_cli.running.logs import set_up_logging
from owed_cli.running.services import SERVICES, Service, prepare, run_service
from owed_cli.running.signals import stoppable, until_stopped


def serve(
    services: Annotated[
        list[Service] | None,
        typer.Argument(metavar="SERVICE", help=f"{', '.join(SERVICES)}. Default: all of them."),
    ] = None,
) -> None:
    """Migrate the database, then run services until SIGTERM or Ctrl-C.

    One service runs in this process. Several run as one child process each, and one that dies is started
    again. They use OWED_DATABASE_URL and OWED_BROKER_URL, or else the servers of `owed infra up`.

    \b
    Examples:
      owed serve
      OWED_LOG_FORMAT=json owed serve ledger
    """
    names = list(dict.fromkeys(services or SERVICES))
    with stoppable():
        settings = Settings.load()
        set_up_logging(settings, names[0] if len(names) == 1 else "serve")
        prepare(settings)
        if len(names) == 1:
            run_service(names[0], settings)
        else:
            uvloop.run(first_of(until_stopped(), supervise(names)))
