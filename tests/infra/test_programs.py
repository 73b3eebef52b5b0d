import subprocess

import pytest

from owed.errors import Unavailable
from owed_infra import programs


def test_an_install_that_fails_is_one_plain_error(tmp_path, monkeypatch):
    (tmp_path / "cache").touch()
    monkeypatch.setattr(programs, "programs_folder", lambda: tmp_path / "cache" / "programs")
    with pytest.raises(Unavailable, match=r"^Cannot install .*File exists.*OWED_DATABASE_URL"):
        programs.installed_programs()


def test_programs_that_are_there_are_not_downloaded_again(tmp_path, monkeypatch):
    monkeypatch.setattr(programs, "programs_folder", lambda: tmp_path)
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: pytest.fail("a download was started"))
    assert programs.installed_programs() == tmp_path
