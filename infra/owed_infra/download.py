"""The program that installs the servers from conda-forge. On failure it prints the cause and exits 1."""

import asyncio
import os
import shutil
import signal
import sys
from pathlib import Path

import rattler
from rattler.install import InstallerReporter
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TimeElapsedColumn

from owed.files import locked, rename_durably
from owed_infra.programs import PACKAGES


class DownloadBar(InstallerReporter):
    """Adds up the parallel downloads into one bar."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._task = progress.add_task("Downloading PostgreSQL and RabbitMQ (once)", total=None)
        self._received_bytes: dict[int, int] = {}

    def expect(self, total_bytes: int) -> None:
        self._progress.update(self._task, total=total_bytes)

    def on_populate_cache_start(self, operation: int, package_name: str) -> int:
        return operation

    def on_download_start(self, cache_entry: int) -> int:
        return cache_entry

    def on_download_progress(self, download_idx: int, progress: int, total: int | None) -> None:
        self._received_bytes[download_idx] = progress
        self._progress.update(self._task, completed=sum(self._received_bytes.values()))


async def install(folder: Path, bar: DownloadBar) -> None:
    """Build the folder under another name, so that it exists only when it is whole."""
    work = folder.with_name("download")
    shutil.rmtree(work, ignore_errors=True)
    records = await rattler.solve(
        ["conda-forge"],
        [f"{name} {version}.*" for name, version in PACKAGES.items()],
        gateway=rattler.Gateway(cache_dir=work / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    bar.expect(sum(record.size or 0 for record in records))
    await rattler.install(
        records,
        work / "programs",
        alternative_target_prefix=folder,
        cache_dir=work / "packages",
        execute_link_scripts=False,
        reporter=bar,
    )
    os.sync()
    rename_durably(work / "programs", folder)
    shutil.rmtree(work)


def main(folder: Path) -> None:
    # Ctrl-C needs no traceback and no tidying: the next attempt clears what this one leaves.
    signal.signal(signal.SIGINT, lambda *_: sys.exit(130))
    columns = TextColumn("{task.description}"), BarColumn(), DownloadColumn(), TimeElapsedColumn()
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with locked(folder.parent):
            if not folder.exists():
                with Progress(*columns, console=Console(stderr=True)) as progress:
                    bar = DownloadBar(progress)  # type: ignore[abstract]  # The other callbacks are optional.
                    asyncio.run(install(folder, bar))
    except Exception as error:  # rattler's errors have no common base
        print(" ".join(str(error).split()))
        sys.exit(1)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
