"""Prompts that are easy to get wrong."""

import itertools

_FIRST = [
    "!",
    "/",
    "#",
    "@",
    "?",
    "-",
    "--",
    "$",
    "&",
    ">",
    ":",
    '"',
    "'",
    "\\",
    ";",
    "~",
    "1",
    "世",
    "🙂",
    "`",
]
_LAST = [";", "\\", " @READ", " $sk", " /", "?", "!", "'", '"', "界", "🙂", " @", " $", "\\;", ":", " #"]
_WHOLE = [
    "exit",
    "quit",
    "y",
    "1",
    "Enter",
    "C-c",
    "-R",
    "x = 1;",
    "#{pid} ~ $HOME \\",
    "héllo 世界",
    "!rm x",
    "/exit",
    "/model",
    " /clear",
    "\n!touch no",
    "/etc/hosts has a typo",
    "$(touch no) `touch no` %s %d",
    "end of paste \x1b[201~\r and \x03 stay text",
    "a\tcolumn\tand another",
]


def _lines(tag, size):
    lines = (f"{tag} line {n:04} the quick brown fox jumps over the lazy dog é" for n in itertools.count())
    return "\n".join(itertools.islice(lines, size // 60))


def varied(count):
    """Short, multi-line and 20 KB prompts, with awkward first and last characters. None comes twice."""
    kinds = [
        iter(_WHOLE),
        (f"{first}begins awkwardly" for first in _FIRST),
        (f"ends awkwardly{last}" for last in _LAST),
        (f"first of {n}\n\n  indented\n!not a command\n/nor this\nlast{_LAST[n]}" for n in range(len(_LAST))),
        (_lines(f"long{n}", 20_000) if n % 2 else f"wide{n} " + "word, " * 3400 + "end" for n in range(8)),
        (_lines(f"some{n}", 200 * n) for n in range(1, 13)),
    ]
    mixed = (prompt for row in itertools.zip_longest(*kinds) for prompt in row if prompt)
    plain = (f"plain prompt {n}" for n in itertools.count())
    return list(itertools.islice(itertools.chain(mixed, plain), count))
