"""The Python client of the HTTP API."""

from owed.client.accounts import Accounts
from owed.client.administration import Administration
from owed.client.events import Events
from owed.client.jobs import Jobs
from owed.client.monitoring import Monitoring
from owed.client.periods import Periods
from owed.client.plans import Plans

__all__ = ["Client"]


class Client(Jobs, Periods, Plans, Events, Monitoring, Accounts, Administration):
    """Does what the `owed` command does. Every error is an `owed.OwedError`.

    What is not given comes from OWED_URL, OWED_TOKEN and OWED_WORKSPACE, or else from the local home.

        with owed.Client() as client:
            for row in client.periods("daily-update", owed=True):
                print(row.period, row.state)
    """
