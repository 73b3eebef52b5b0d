"""Owed as a user gets it: in a fresh environment, away from the checkout."""

import shutil
import subprocess
import sys

import pytest

from tests.cli.driver import BIN, PROJECT, job_file


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def wheel(folder):
    run(BIN / "uv", "build", "--python", sys.executable, "--wheel", "--out-dir", folder, cwd=PROJECT)
    [built] = folder.glob("*.whl")
    return built


def git_url(folder):
    """A repository of the files as they are now, committed or not."""
    for name in ("shared", "services", "infra"):
        shutil.copytree(PROJECT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(PROJECT / name, folder)
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    run("git", *author, "commit", "-m", "Owed", cwd=folder)
    return f"owed @ git+{folder.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_owed_runs_a_job(source, on_servers, tmp_path):
    requirement = source(tmp_path / "source")
    run(BIN / "uv", "venv", "--python", sys.executable, "venv", cwd=tmp_path)
    install = ("pip", "install", "--python", "venv/bin/python", "-c", PROJECT / "requirements.lock")
    run(BIN / "uv", *install, requirement, cwd=tmp_path)
    on_servers.executable = tmp_path / "venv/bin/owed"
    file = job_file(tmp_path, hello={"schedule": "* * * * * *", "agent": "local", "command": "touch ran"})
    with on_servers.started("dev", file) as dev:
        dev.until_printed("hello", "completed")
    assert (tmp_path / "ran").exists()
