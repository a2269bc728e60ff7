"""Finds one prompt in a conversation, and what came of it."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from agentfactory.core.conversations.entries import Entry

_TAG = r"</?[\w-]+(?: [^<>]{0,200})?>"
# What an agent puts in place of the path of a file that it has attached, such as [Image #1].
_ATTACHMENT = r"(?i)\[(?:image|file|pdf)\b[^\[\]]{0,300}\]"
# An agent may save a long paste to a file, and report only a tag that names it.
_SAVED_PASTE, _LONG = r'\s*<[\w-]+ file="[^"]+"[^<>]*/>\s*', 4096


class Exchange(NamedTuple):
    taken: bool = False  # the prompt is in the conversation
    reply: str | None = None  # the agent's last words, unless it has used a tool since
    ending: Entry | None = None  # the entry that closed it, which may be the next prompt


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", re.sub(_TAG, "", text))


def without_reminders(prompt: str) -> str:
    """Less the notes to the model that an agent has put before it, as Qwen does after a resume."""
    return re.sub(r"(?s)\A(?:\s*<system-reminder>.*?</system-reminder>)+\s*", "", prompt)


def same_prompt(typed: str, reported: str) -> bool:
    """Agents trim a prompt, change its white space, wrap it in tags, and take files out of it."""
    wanted = _words(typed)
    if "".join(wanted) in ("".join(_words(reported)), "".join(_words(without_reminders(reported)))):
        return True
    if len(typed) > _LONG and re.fullmatch(_SAVED_PASTE, reported):
        return True
    rest, attachments = re.subn(_ATTACHMENT, " ", reported)
    remaining = iter(wanted)
    return bool(attachments) and "." in typed and all(word in remaining for word in _words(rest))


def find_exchange(entries: Iterable[Entry], prompt: str, since: float, *, merges: bool = False) -> Exchange:
    """What came of `prompt`, which was typed at `since`. With `merges`, later prompts may join its turn."""
    taken, reply = False, None
    for entry in entries:
        if entry.at < since:
            continue
        if entry.kind == "prompt" and same_prompt(prompt, entry.text):
            # An agent that a hook sends back to work may record the same prompt again.
            taken, reply = True, None
        elif not taken:
            if entry.kind == "refused":
                return Exchange(ending=entry)
        elif entry.kind in ("reply", "tool"):
            reply = entry.text if entry.kind == "reply" else None
        elif entry.kind != "refused" and not (entry.kind == "prompt" and merges and reply is None):
            return Exchange(taken, reply, entry)
    return Exchange(taken, reply)
