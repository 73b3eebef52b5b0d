"""`owed alert test`"""

from typing import Annotated

import typer

from owed.client import Client
from owed.monitoring import Delivery
from owed_cli.output import Cell, Tinted, listing


def send_test(
    receiver: Annotated[
        str | None, typer.Argument(metavar="RECEIVER", help="Default: every receiver of the workspace.")
    ] = None,
) -> None:
    """Have the dispatcher send a test message, as it would an alert. Exits 1 if a receiver does not take it.

    Receivers are settings of the dispatcher: OWED_RECEIVER_<NAME>, each an Apprise URL.

    \b
    Examples:
      owed alert test
      owed alert test on-call
    """
    with Client() as client:
        deliveries = client.test_alert(receiver)
    listing(deliveries, ("receiver", "result"), _cells, empty="There is no receiver.")
    if not all(each.sent for each in deliveries):
        raise typer.Exit(1)


def _cells(delivery: Delivery) -> list[Cell]:
    result = Tinted("✓ sent", "green") if delivery.sent else Tinted(f"✗ {delivery.fault}", "red")
    return [delivery.receiver, result]
