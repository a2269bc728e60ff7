"""Which of an agent's arguments belong to its first start alone.

Given again on a resume, a first prompt would be acted on twice, and `--continue` would pick whichever
conversation in the folder is the latest, which may be another agent's.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from agentfactory.core.harness.schema import FirstStart


def likely_prompts(first: FirstStart, args: Sequence[str]) -> list[str]:
    """For an agent that does not report its prompts: a prompt flag's value, or a phrase that is no flag's value."""
    prompts = []
    for before, word in pairwise(["", *args]):
        flag, equals, value = word.partition("=")
        phrase = " " in word and not word.startswith("-") and not before.startswith("-")
        if equals and flag in first.prompt_flags:
            prompts.append(value)
        elif phrase or before in first.prompt_flags:
            prompts.append(word)
    return prompts


def _without_prompts(first: FirstStart, args: Sequence[str], prompts: Iterable[str]) -> list[str]:
    left, spent = list(args), set[str]()
    for prompt in map(str.strip, prompts):
        spellings = [prompt, *(f"{flag}={prompt}" for flag in first.prompt_flags)]
        if places := [index for index, word in enumerate(left) if word.strip() in spellings]:
            at = places[-1]
            start = at - 1 if at and left[at - 1] in first.prompt_flags else at
            del left[start : at + 1]
            spent.add(prompt)
        elif prompt not in spent:
            break
    return left


def for_resume(
    first: FirstStart, args: Sequence[str], prompts: Iterable[str], conversation: str
) -> list[str]:
    """The arguments, less the earliest `prompts` and whatever chose a conversation."""
    words = _without_prompts(first, args, prompts)
    left: list[str] = []
    while words:
        word = words.pop(0)
        value = words[0] if words and not words[0].startswith("-") else ""
        # A word without a dash is a subcommand only in first place.
        chooses = word in first.flags and (word.startswith("-") or not left)
        switches = word in first.switches and "=" not in value  # with KEY=VALUE, `-c` is a setting
        if chooses or value == conversation:
            words = words[1:] if value else words
        elif not (switches or ("=" in word and word.partition("=")[0] in first.flags)):
            left.append(word)
    return left
