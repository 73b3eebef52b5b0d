"""Remakes the pictures in docs/images from the demo: `make screenshots`."""

from pathlib import Path
from tempfile import TemporaryDirectory

from owed.settings import Settings
from owed_cli.demo import missing_tuesday
from owed_infra.stack import LocalStack
from tests.web.chromium import chromium

FOLDER = Path(__file__).parents[2] / "docs" / "images"
PICTURES = {
    "status": ("", "light", 860),
    "calendar": ("/jobs/daily-update", "light", 690),
    "period": ("/jobs/newsletter/periods/2025-09-03", "dark", 730),
}


def take(client):
    with chromium() as browser:
        page = browser.new_page()
        page.goto(client.sign_in_link())
        home = page.url
        for name, (path, scheme, height) in PICTURES.items():
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size({"width": 1200, "height": height})
            page.goto(home + path)
            page.screenshot(path=FOLDER / f"{name}.png")


def main():
    with TemporaryDirectory(prefix="owed-screenshots-") as folder:
        stack = LocalStack(Path(folder))
        stack.up(tied=True)
        try:
            # Built without the environment, whose OWED_* may name a real installation.
            with missing_tuesday(Settings.model_construct(home=stack.home)) as demo:
                take(demo.client)
        finally:
            stack.down()


if __name__ == "__main__":
    main()
