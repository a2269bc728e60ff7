"""With the laptop shut: a bare host works through its queue, and posts when an agent needs a person."""

import time

from tests.real_agents.lab import PACKAGES, Lab
from tests.real_agents.scenes import CUES
from tests.stress.common import processes
from tests.support.listener import SECRET, Listener
from tests.support.remote import Remote
from tests.support.sandbox import eventually
from tests.support.shut import queue_and_shut

_STOP_HOOK = """cat >/dev/null
[ -e "$HOME/objected" ] || { touch "$HOME/objected"; sleep 6; echo "SAY amended" >&2; exit 2; }"""


def _shut(lab, *prompts):
    for prompt in prompts:
        lab.af("ask", "box:it", "--detach", prompt)
    lab.kill_background()
    eventually(lambda: not any("agentfactory.app" in line for line in processes(lab).values()))


def _posted(listener, count, body):
    eventually(lambda: len(listener.posts) >= count, 120)
    assert listener.bodies[count - 1 :] == [body], listener.bodies


def _away(lab, listener, harness):
    """The agent is still starting when the laptop shuts."""
    first = "first"
    if harness == "claude-code":  # a hook of the user's sends it back to work
        lab.seed(
            ".claude/settings.json",
            {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": _STOP_HOOK}]}]}},
        )
        first = None
    lab.af(
        "open",
        "--host",
        "box",
        "-C",
        lab.work,
        "--harness",
        harness,
        "--name",
        "it",
        "--",
        *CUES[harness].args,
    )
    prompts, began = ["SAY first", "SILENT 8", "two lines\nSAY third"], time.monotonic()
    queue_and_shut(lab, "box:it", prompts)
    _shut(lab)
    _posted(listener, 1, "box:it has replied")
    took = time.monotonic() - began
    asked = [each.strip() for each in lab.prompts() if "amended" not in each]
    assert asked == prompts, lab.prompts()
    turns = lab.json("turns", "it")
    assert [each["state"] for each in turns] == ["done"] * 3, turns
    assert [each["result"] for each in turns[1:]] == ["Finished thinking.", "third"], turns
    assert (turns[0]["result"] == "first") == bool(first), turns
    assert lab.af("result", turns[1]["id"]).stdout == "Finished thinking.\n"

    count = 2
    if CUES[harness].permission:
        _shut(lab, "RUN touch made", "SAY after")
        _posted(listener, 2, "box:it asks permission")
        assert not (lab.work / "made").exists()
        lab.af("answer", "it", "yes")
        _shut(lab)
        _posted(listener, 3, "box:it has replied")
        assert lab.af("result", "it").stdout == "after\n"
        count = 4

    _shut(lab, "SILENT 5", "ERR 400", "SAY left for af")
    if harness == "copilot":  # no hook reports its errors
        count -= 1
        eventually(lambda: lab.prompts()[-1].strip() == "ERR 400")
    else:
        _posted(listener, count, "box:it has hit an error")
    assert not any(SECRET in line for line in processes(lab).values())
    assert lab.prompts()[-1].strip() == "ERR 400"
    assert lab.af("result", "it", "--timeout", "60s").stdout == "left for af\n"
    lab.af("kill", "it")
    eventually(lambda: not [line for line in processes(lab).values() if "watch.sh" in line])
    assert len(listener.posts) == count, listener.bodies
    return (
        f"three turns and the post in {took:.0f} s; {', '.join(each['state'] for each in lab.json('turns'))}"
    )


def _blocked(lab, listener, harness):
    """For an agent whose turns a host cannot deliver."""
    lab.af("open", "--host", "box", "-C", lab.work, "--harness", harness, "--name", "it")
    lab.af("send", "it", "LATE 3 touch made")
    _shut(lab)
    _posted(listener, 1, "box:it is waiting at a dialog")
    return "its dialog was posted"


def main(words):
    for harness in words or PACKAGES:
        with Lab() as lab, Listener() as listener:
            lab.seed(".profile", f"PATH={lab.env['PATH']}\n")
            lab.configure(notify={"url": listener.url, "after": "2s"})
            with Remote(
                lab, "box", env={name: value for name, value in lab.env.items() if name[:3] != "AF_"}
            ):
                try:
                    run = _blocked if harness == "grok" else _away
                    print(f"{harness}: ok: {run(lab, listener, harness)}", flush=True)
                except Exception:
                    print(listener.bodies, lab.prompts(), lab.af("peek", "it", code=None).stdout)
                    print(lab.af("turns", code=None).stdout)
                    raise
