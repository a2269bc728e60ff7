"""The `af` program."""

import gc
import os
import sys

from agentfactory.app.cli import output
from agentfactory.core.daemon_client import repeats


def _run(words: list[str]) -> int:
    if answer := repeats.ask(words, *output.style()):
        try:
            output.write(answer[1], 2)
            output.write(answer[0])
        except BrokenPipeError:
            pass
        return 0
    from agentfactory.app.cli.shell import run

    return run(words)


def main() -> None:
    # Imports are most of a short command's time, and collecting garbage during them finds none.
    gc.disable()
    try:
        code = _run(sys.argv[1:])
    except KeyboardInterrupt:
        code = 130
    sys.stdout.flush()
    # Everything is closed by now; tearing the interpreter down would add a tenth to the run.
    os._exit(code)
