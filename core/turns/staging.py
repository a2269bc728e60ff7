"""Queues a turn, with the script that types it, so that its host can deliver it while no af is running."""

import shlex

import msgspec

from agentfactory.core.fleet import agent_files, runner
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.input.delivery import key_lines, prepare, text_inputs
from agentfactory.core.input.keymap import Bindings, read_bindings
from agentfactory.core.shell.scripts import Value, load, write
from agentfactory.core.turns.ledger import Request

# The inputs of `input/send` that the watcher gives it, from what it sees at the time.
_SEEN_THEN = ("tmux", "number", "events_offset", "top", "bottom", "rows_below", "known")


def turn_file(handle: SessionHandle, turn_id: str, suffix: str) -> str:
    return f"{handle.session_folder}/turns/{turn_id}.{suffix}"


def postscript(handle: SessionHandle, turn_id: str) -> str:
    """What asks an agent for a result file."""
    result, done = turn_file(handle, turn_id, "result"), turn_file(handle, turn_id, "done")
    return f"\nWhen you have finished, write a summary to {result} and then touch {done}"


def _stage(handle: SessionHandle, request: Request, keys: Bindings, delay: float) -> str:
    """A command that writes the script, unless the session has no watcher."""
    harness, host = handle.harness, handle.host
    addition = postscript(handle, request.id) if harness.uses_result_files else ""
    pasted = prepare(request.prompt + addition, harness.delivery, literal=True)
    inputs: dict[str, Value] = {
        **text_inputs(harness, request.prompt, pasted, delay),
        "data": host.data_dir,
        "socket": host.socket,
        "id": handle.id,
        "strict": True,
        "mode": "submit",
        "submit_keys": key_lines(keys.submit),
        "tag": request.id,
    }
    script = load("input/send").without(*_SEEN_THEN).compose(inputs)
    draft, path = (turn_file(handle, request.id, suffix) for suffix in ("new", "send"))
    return f'[ ! -e "$dir/watch.sh" ] || {{ {write(draft, script)} && mv {shlex.join([draft, path])}; }}'


async def queue(handle: SessionHandle, request: Request, delay: float) -> Bindings | None:
    """One round trip, and another if the user has rebound the key that submits. It gives the keys if it read them."""
    harness, usual = handle.harness, read_bindings(handle.harness, "")
    is_staged = bool(harness.away.composer)
    print_keymap = ""
    if is_staged and harness.keymap:
        inputs = agent_files.find_inputs(handle.record, harness, harness.keymap.find, contents=True)
        print_keymap = runner.compose(handle.host, "fleet/agent_files", **inputs)
    reply = await handle.run_and_refresh(
        "turns/queue",
        request=msgspec.json.encode(request).decode(),
        stage=_stage(handle, request, usual, delay) if is_staged else "",
        print_keymap=print_keymap,
    )
    if not print_keymap:
        return None
    keys = read_bindings(harness, reply.text)
    if keys.submit != usual.submit:
        await handle.run_and_refresh("turns/restage", stage=_stage(handle, request, keys, delay))
    return keys
