from owed.settings import Settings
from tests.cli.driver import PROJECT


def test_the_production_guide_lists_every_setting():
    guide = (PROJECT / "docs" / "production.md").read_text()
    names = {f"OWED_{field.upper()}" for field in Settings.model_fields} - {"OWED_RECEIVERS"}
    assert {name for name in names if f"| `{name}` |" not in guide} == set()
