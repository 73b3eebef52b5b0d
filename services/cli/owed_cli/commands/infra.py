"""`owed infra up|down|env`"""

from owed.errors import Unavailable
from owed.settings import Settings
from owed_cli.output import choice, emit, say
from owed_infra.stack import LocalStack


def up() -> None:
    """Start the local PostgreSQL and RabbitMQ, and leave them running. The first start downloads them.

    \b
    Example:
      owed infra up && owed serve
    """
    stack = LocalStack(Settings.load().home)
    started = stack.up().started
    if choice.json:
        emit([{"home": str(stack.home), "running": True, "started": started}])
    say(f"PostgreSQL and RabbitMQ {'are' if started else 'were already'} running in {stack.home}.")


def down() -> None:
    """Stop the local PostgreSQL and RabbitMQ. Their data, ports and passwords stay.

    \b
    Example:
      owed infra down
    """
    stack = LocalStack(Settings.load().home)
    stack.down()
    if choice.json:
        emit([{"home": str(stack.home), "running": False}])
    say(f"PostgreSQL and RabbitMQ in {stack.home} are stopped.")


def env() -> None:
    """Print the local servers' settings, passwords included, as NAME=value lines.

    \b
    Example:
      export $(owed infra env)
    """
    stack = LocalStack(Settings.load().home)
    servers = stack.running()
    if servers is None:
        raise Unavailable(f"the local servers in {stack.home} are not running: run `owed infra up`")
    if choice.json:
        emit([servers.variables()])
    for name, value in servers.variables().items():
        say(f"{name}={value}")
