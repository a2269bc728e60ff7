"""Setting a checkout up on a Mac as it comes: Python 3.9, and perhaps an Intel processor."""

import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]


@pytest.fixture
def set_up(tmp_path):
    """Runs the script in a copy of the checkout, with only these programs beside the plainest tools."""

    def run(**programs):
        for folder in ("scripts", "bin"):
            (tmp_path / folder).mkdir()
        for name in ("scripts/setup", "pyproject.toml", "constraints.txt"):
            shutil.copy(ROOT / name, tmp_path / name)
        for name in ("cat", "cksum", "cp", "dirname", "id", "mkdir"):
            (tmp_path / "bin" / name).symlink_to(shutil.which(name))
        for name, script in ({"tmux": "", "uname": "echo Darwin", "python3": "exit 1"} | programs).items():
            (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
            (tmp_path / "bin" / name).chmod(0o755)
        env = {"PATH": str(tmp_path / "bin")}
        return subprocess.run([tmp_path / "scripts/setup"], env=env, capture_output=True, text=True)

    return run


def test_with_an_old_python_it_gives_a_line_to_run(set_up):
    done = set_up()
    assert done.returncode == 4 and done.stderr.endswith(": brew install uv\n")


def test_an_installed_uv_fetches_a_python(set_up, tmp_path):
    done = set_up(uv='echo "$*" >>calls; [ "$1" != venv ] || { mkdir -p .venv/bin && cp "$0" .venv/bin; }')
    assert done.returncode == 0, done.stderr
    first, *_, last = (tmp_path / "calls").read_text().splitlines()
    assert "--python >=3.11" in first and "-e ." in last


@pytest.mark.parametrize(
    ("name", "last_with_wheels", "next_one"), [("cryptography", "48.0.1", "49"), ("bcrypt", "5.0.0", "5.0.1")]
)
def test_an_intel_mac_gets_versions_that_have_wheels(name, last_with_wheels, next_one):
    lines = [line for line in (ROOT / "constraints.txt").read_text().splitlines() if not line.startswith("#")]
    lines += tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    intel = {"sys_platform": "darwin", "platform_machine": "x86_64"}
    [limit] = [
        each.specifier
        for each in map(Requirement, lines)
        if each.name == name and (not each.marker or each.marker.evaluate(intel))
    ]
    assert last_with_wheels in limit and next_one not in limit
