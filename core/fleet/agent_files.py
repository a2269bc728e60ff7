"""Finding and reading the files that an agent itself keeps on its host."""

import re
from collections.abc import Collection

from agentfactory.core.conversations.entries import Entry, conversation_id, read_entries
from agentfactory.core.fleet import runner
from agentfactory.core.harness.schema import ConversationFile, Harness
from agentfactory.core.hosts.base import Host, Probe
from agentfactory.core.shell.scripts import Value
from agentfactory.core.status.terminal import strip_escapes
from agentfactory.core.store.records import Record

_TAIL = 256 << 10
_MOST_CANDIDATES = 8
_SAME_MOMENT = 3.0  # seconds from a send until the agent has written its prompt down
_SAMPLE = 40  # letters of a text that are looked for


def conversation_of(record: Record, harness: Harness) -> str:
    """The id that the agent last reported or, until it does, the one that it was started with."""
    offered = record.recipe.conversation if ".Conversation" in harness.command else ""
    return record.state.activity.conversation or record.recipe.resumed or offered


def find_inputs(record: Record, harness: Harness, script: str, *, contents: bool) -> dict[str, Value]:
    """The inputs of the script `fleet/agent_files`."""
    recipe, state = record.recipe, record.state
    return {
        "id": recipe.id,
        "find_files": script,
        "variables": " ".join(harness.account),
        "conversation": conversation_of(record, harness),
        "work_dir": recipe.spec.work_dir,
        "group": state.process.pgid if state.live else -1,
        "contents": contents,
    }


async def _find(host: Host, record: Record, harness: Harness, script: str, *, contents: bool) -> str:
    inputs = find_inputs(record, harness, script, contents=contents)
    return (await runner.query(host, "fleet/agent_files", **inputs)).text


async def read_settings(host: Host, record: Record, harness: Harness, script: str) -> str:
    """The text of the files that a harness's script names, one after another."""
    return await _find(host, record, harness, script, contents=True)


class ConversationReader:
    """Follows one conversation file from a moment on, without reading all that came before."""

    def __init__(self, host: Host, format: ConversationFile, path: str, since: float) -> None:
        self.entries: list[Entry] = []
        self.offset = 0
        self._host, self._format, self._path, self._since = host, format, path, since
        self._carry = b""

    async def read(self) -> None:
        window = None if self.offset else _TAIL
        while chunk := (await self._host.read([Probe(self._path, self.offset, window)])).chunks.get(
            self._path
        ):
            entries, carry = read_entries(self._format, self._carry + chunk.data)
            if not window or len(chunk.data) == chunk.size or (entries and entries[0].at < self._since):
                self.entries += [each for each in entries if each.at >= self._since]
                self.offset, self._carry = chunk.size, carry
                return
            window *= 8


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)


def _is_ours(entries: list[Entry], record: Record, output: str) -> bool:
    """Whether af has just typed the conversation's last prompt, or the pane has shown that and its reply."""
    state = record.state
    prompt = next((each for each in reversed(entries) if each.kind == "prompt"), None)
    if not prompt or prompt.at <= state.conversation.prompt_at:
        return False
    asked = _letters(prompt.text)[:_SAMPLE]
    if (
        abs(prompt.at - state.input.sent_at) < _SAME_MOMENT
        and _letters(state.activity.prompt)[:_SAMPLE] == asked
    ):
        return True
    replies = [_letters(each.text) for each in entries if each.kind == "reply" and each.at >= prompt.at]
    return asked in output and any(
        reply and (reply[:_SAMPLE] in output or reply[-_SAMPLE:] in output) for reply in replies
    )


async def _moved_to(host: Host, record: Record, format: ConversationFile, paths: list[str]) -> str:
    """The one of these files that is surely this session's, or nothing."""
    log = record.recipe.log_path
    found = await host.read([Probe(path, 0, _TAIL) for path in (*paths, log)])
    tails = {path: chunk.data for path, chunk in found.chunks.items()}
    output = _letters(strip_escapes(tails.pop(log, b"")).decode(errors="replace"))
    ours = [
        path
        for path, tail in tails.items()
        if _is_ours(
            [each._replace(at=each.at + found.skew) for each in read_entries(format, tail)[0]], record, output
        )
    ]
    return ours[0] if len(ours) == 1 else ""


async def search(host: Host, record: Record, harness: Harness, taken: Collection[str]) -> str:
    """Finds the file that the agent now writes to, and puts that on record. Other sessions have `taken`."""
    assert harness.conversation
    format, known = harness.conversation, record.state.conversation.path
    path, *others = (await _find(host, record, harness, format.find, contents=False)).split("\n")
    # Only once its own file has been read is it plain that the latest prompt is not there.
    if path == known and (
        others := [each for each in others if each and each != known and each not in taken]
    ):
        path = await _moved_to(host, record, format, others[:_MOST_CANDIDATES])
    if path and path != known:
        first_line = (await runner.query(host, "fleet/first_line", path=path)).text
        payload = f"{conversation_id(format, path, first_line)} {path}"
        await runner.run(host, "fleet/record", id=record.recipe.id, kind="conversation-file", payload=payload)
    return path
