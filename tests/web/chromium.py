"""The browser for the console's tests. Run as a program, this exits 1 if PATH has none."""

import shutil
import sys
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

NAMES = ("chromium", "chromium-browser", "google-chrome")


def on_path():
    return next(filter(None, map(shutil.which, NAMES)), None)


@contextmanager
def chromium():
    """The one on PATH, or else Playwright's own. With neither this fails, and `make browser` mends it."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=on_path(), args=["--disable-gpu", "--disable-quic"]
        )
        yield browser
        browser.close()


if __name__ == "__main__":
    sys.exit(0 if on_path() else 1)
