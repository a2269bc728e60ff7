"""Each agent is forked, in its folder and into a worktree, and a conversation that af has forgotten is taken over."""

import subprocess

from tests.real_agents.lab import PACKAGES
from tests.real_agents.restore import RecordingLab
from tests.support.timeline import CATALOG


def ask(lab, name, word):
    """Returns the requests that the model got for it."""
    lab.af("wait", name, "--timeout", "40s")
    if lab.json("status", name)["reason"] == "trust":
        lab.af("answer", name, "1")
    assert lab.af("ask", name, f"SAY {word}", "--timeout", "40s").stdout.strip() == word
    return lab.requests_with(word)


def said(lab, name):
    return [each["text"] for each in lab.json("history", name) if each["role"] == "assistant"]


def fork(lab, harness):
    first = f"first-{harness}"
    lab.af("open", "--harness", harness, "--name", harness)
    ask(lab, harness, first)
    for name, flags in ((f"{harness}-here", []), (f"{harness}-apart", ["--worktree"])):
        if flags and not CATALOG.get(harness).forks_elsewhere:
            continue
        lab.af("fork", harness, "--name", name, *flags)
        assert said(lab, name) == [first], said(lab, name)
        requests = ask(lab, name, f"in-{name}")
        assert first in requests
        assert lab.json("status", name)["work_dir"] in requests
        assert said(lab, name) == [first, f"in-{name}"], said(lab, name)
        lab.af("close", name)
        lab.af("resume", name)
        assert f"in-{name}" in ask(lab, name, f"again-{name}")
        assert said(lab, name) == [first, f"in-{name}", f"again-{name}"], said(lab, name)
        lab.af("close", name)
    lab.af("fork", harness, "--name", unused := f"{harness}-unused")
    lab.af("close", unused)
    lab.af("resume", unused)
    assert first in ask(lab, unused, f"in-{unused}")
    lab.af("close", unused)
    assert f"in-{harness}" not in ask(lab, harness, f"second-{harness}")
    assert said(lab, harness) == [first, f"second-{harness}"]
    lab.af("close", harness)
    print(f"{harness}: its forks carried its history, and it had none of theirs")


def take_over(lab, harness):
    name, word = f"{harness}-outside", f"outside-{harness}"
    lab.af("open", "--harness", harness, "--name", name)
    ask(lab, name, word)
    lab.af("close", name)
    assert not lab.json("conversations")
    lab.af("rm", name)
    [found] = lab.json("conversations")
    lab.af("open", "--resume", found["id"], "--name", name)
    assert said(lab, name) == [word], said(lab, name)
    assert word in ask(lab, name, f"inside-{harness}")
    assert said(lab, name) == [word, f"inside-{harness}"], said(lab, name)
    lab.af("close", name)
    print(f"{harness}: took over {found['title']!r}")


def main(words):
    for harness in words or PACKAGES:
        with RecordingLab() as lab:
            commit = (
                "git init -q && git -c user.name=t -c user.email=t@example.com commit -qm a --allow-empty"
            )
            subprocess.run(commit, shell=True, cwd=lab.work, env=lab.env, check=True)
            take_over(lab, harness)
            if CATALOG.get(harness).can_fork:
                fork(lab, harness)
