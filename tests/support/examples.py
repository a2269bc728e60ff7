"""The examples in the docs, and what they need to run."""

import re
import subprocess
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text(), re.M | re.S)


def pipeline():
    return next(block for block in blocks("teams.md", "sh") if block.startswith("#!"))


def repository(folder):
    folder.mkdir(parents=True)
    commit = (
        "git init -q && git -c user.name=af -c user.email=af@example.com commit -q --allow-empty -m start"
    )
    subprocess.run(commit, shell=True, cwd=folder, check=True)
    return folder
