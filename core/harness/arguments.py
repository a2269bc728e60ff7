"""Which of an agent's arguments belong to its first start alone.

Given again on a resume, a first prompt would be acted on twice, and `--continue` would pick whichever
conversation in the folder is the latest, which may be another agent's.
"""

from collections.abc import Iterable, Sequence

_PROMPT_FLAGS = ("--prompt", "--prompt-interactive", "-i")
_PICKING_FLAGS = ("--resume", "-r", "--session", "--session-id")  # the value may be left out
_PICKING_SWITCHES = ("--continue", "--last", "--fork-session")


def likely_prompts(args: Sequence[str]) -> list[str]:
    """For an agent that does not report its prompts: a prompt flag's value, or a phrase that is no flag's value."""
    prompts = []
    for before, word in zip(["", *args], args, strict=False):
        flag, equals, value = word.partition("=")
        if equals and flag in _PROMPT_FLAGS:
            prompts.append(value)
        elif before in _PROMPT_FLAGS or (
            " " in word and not word.startswith("-") and not before.startswith("-")
        ):
            prompts.append(word)
    return prompts


def _without_prompts(args: Sequence[str], prompts: Iterable[str]) -> list[str]:
    left, spent = list(args), set[str]()
    for prompt in map(str.strip, prompts):
        spellings = [prompt, *(f"{flag}={prompt}" for flag in _PROMPT_FLAGS)]
        if places := [index for index, word in enumerate(left) if word.strip() in spellings]:
            at = places[-1]
            del left[at - (at > 0 and left[at - 1] in _PROMPT_FLAGS) : at + 1]
            spent.add(prompt)
        elif prompt not in spent:
            break
    return left


def for_resume(args: Sequence[str], prompts: Iterable[str], conversation: str) -> list[str]:
    """The arguments, less the earliest `prompts` and whatever chose a conversation."""
    words = _without_prompts(args, prompts)
    left: list[str] = []
    while words:
        word, following = words.pop(0), "".join(words[:1])
        if word in _PICKING_FLAGS or (word == "resume" and not left) or following == conversation:
            del words[: not following.startswith("-")]
        elif not (
            word in _PICKING_SWITCHES
            or word.partition("=")[0] in _PICKING_FLAGS
            or (word == "-c" and "=" not in following)  # with KEY=VALUE, it is a setting
        ):
            left.append(word)
    return left
