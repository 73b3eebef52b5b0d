"""The doctor, and the test of the alerts."""

from owed.client.connection import Connection
from owed.monitoring import Checkup, Delivery
from owed.views import Page


class Monitoring(Connection):
    def doctor(self, *, installation: bool = False) -> Checkup:
        """What the console finds wrong with the workspace or, for the installation, with everything."""
        return self._get(Checkup, "/doctor" if installation else self._path("doctor"))

    def test_alert(self, receiver: str | None = None) -> list[Delivery]:
        """Have the dispatcher send a test message to this receiver, or to all of the workspace's."""
        path = self._path("alerts", "test")
        return self._request("POST", path, Page[Delivery], query={"receiver": receiver}).items
