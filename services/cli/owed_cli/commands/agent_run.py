"""`owed agent run`"""

from typing import Annotated

import typer

from owed.agent.agent import DEFAULT_CONCURRENCY
from owed.settings import Settings
from owed_agent import command_agent
from owed_cli.running.logs import set_up_logging
from owed_cli.running.signals import stoppable


def run(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The `agent` that destinations name.")],
    concurrency: Annotated[
        int, typer.Option(metavar="N", min=1, help="How many commands may run at once.")
    ] = DEFAULT_CONCURRENCY,
) -> None:
    """Run the commands of the destinations that name this agent, as the current user.

    It needs only OWED_BROKER_URL, and waits for a broker that is down. On SIGTERM or Ctrl-C it finishes what
    it has; a second signal stops that too.

    \b
    Example:
      owed agent run web-1 --concurrency 4
    """
    with stoppable():
        settings = Settings.load()
        set_up_logging(settings, "agent")
        command_agent(name, concurrency=concurrency, settings=settings).run()
