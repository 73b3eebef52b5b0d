"""Where the servers' programs are: one cache for all of a user's homes."""

import os
import subprocess
import sys
from pathlib import Path

from platformdirs import site_cache_path, user_cache_path

from owed.errors import Unavailable

# A data folder opens only under the major version of PostgreSQL that made it.
PACKAGES = {"postgresql": "18", "rabbitmq-server": "4.2"}


def programs_folder() -> Path:
    # Root's PostgreSQL runs as another user, to whom root's own cache is closed.
    cache = site_cache_path("owed") if os.geteuid() == 0 else user_cache_path("owed")
    return cache / "-".join(f"{name}-{version}" for name, version in PACKAGES.items())


def installed_programs() -> Path:
    """The folder of programs, downloaded first if it is not there."""
    folder = programs_folder()
    if not folder.exists():
        # In a process of its own, the solver's memory goes back to the system and the umask is ours to set.
        command = [sys.executable, "-P", "-m", "owed_infra.download", str(folder)]
        download = subprocess.run(command, stdout=subprocess.PIPE, text=True, umask=0o022)
        if download.returncode != 0:
            cause = download.stdout.strip() or f"the download ended with status {download.returncode}"
            raise Unavailable(
                f"Cannot install PostgreSQL and RabbitMQ in {folder}: {cause}. "
                "Try again, or set OWED_DATABASE_URL and OWED_BROKER_URL to use servers of your own"
            )
    return folder
