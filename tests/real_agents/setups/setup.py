"""How one set-up is described, and the pieces that several agents' set-ups share."""

import json
from collections.abc import Callable
from typing import NamedTuple

FINAL = "Second thoughts"
FORBIDDEN = "FORBIDDEN"


class Setup(NamedTuple):
    """`prepare` is given the lab before the agent starts. It may return variables for the first start alone."""

    prepare: Callable = lambda lab: None
    args: tuple[str, ...] = ()
    scene: str = ""  # a method of `Trial` that is played as well as the usual ones
    keys: tuple[str, ...] = ()  # for that scene: what scrolls the view, or leaves insert mode
    start_up: tuple[str, str] | None = None  # the text of a dialog at the first start, and the option to pick
    ready: str = ""  # text that shows it is ready, where that differs from the usual
    needs_result_file: bool = False  # the mock model writes none, so results are not checked


def merge(lab, path, settings):
    """Adds to a JSON file in the scratch home."""

    def merged(old, new):
        both = isinstance(old, dict) and isinstance(new, dict)
        return old | {key: merged(old.get(key), value) for key, value in new.items()} if both else new

    file = lab.home / path
    lab.seed(path, merged(json.loads(file.read_text()) if file.exists() else {}, settings))


def settings(path, content):
    """A `prepare` that adds to one JSON file."""
    return lambda lab: merge(lab, path, content)


def move_account(folder, variable, *, inside=""):
    """A `prepare` that moves the agent's folder to where only `variable` leads."""

    def prepare(lab):
        other = lab.root / "other"
        (other / inside).parent.mkdir(exist_ok=True)
        (lab.home / folder).rename(other / inside)
        return {variable: str(other)}

    return prepare


def stop_hook(lab):
    """A command that checks for two seconds and sends the agent back to work, once the file `armed` exists."""
    block = json.dumps({"decision": "block", "reason": f"SAY {FINAL}"})
    (lab.root / "stop.sh").write_text(
        f"cat >/dev/null; rm {lab.root}/armed 2>/dev/null || {{ echo '{{}}'; exit; }}; sleep 2; echo '{block}'\n"
    )
    return f"sh {lab.root}/stop.sh"


def refusing_hook(lab):
    """A command that refuses any prompt with FORBIDDEN in it."""
    (lab.root / "refuse.sh").write_text(
        f"grep -q {FORBIDDEN} && {{ echo 'not allowed' >&2; exit 2; }}; echo '{{}}'\n"
    )
    return f"sh {lab.root}/refuse.sh"


def hooks(event, command):
    """Settings with one hook, in the form that most agents share."""
    return {"hooks": {event: [{"hooks": [{"type": "command", "command": command}]}]}}


# Every agent is tried on these, unless its own file gives None for one.
COMMON = {
    "defaults": Setup(),
    "no terminal colours": Setup(),
    "wrapper script": Setup(),
    "Ctrl+Z": Setup(scene="suspending"),
    "image in the prompt": Setup(scene="image"),
}
