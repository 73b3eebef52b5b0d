"""The program that stops tied servers when their owner has died, however it died."""

import sys
import time
from pathlib import Path

from owed_infra.stack import LocalStack
from owed_infra.ties import OWNERS, Owner

POLL_SECONDS = 0.25


def watch(stack: LocalStack, owners: dict[str, Owner]) -> None:
    while all(owner.is_alive() for owner in owners.values()):
        time.sleep(POLL_SECONDS)
    stack.stop_abandoned(owners)


if __name__ == "__main__":
    watch(LocalStack(Path(sys.argv[1])), OWNERS.validate_json(sys.argv[2]))
