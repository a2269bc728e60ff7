"""The `af` program."""

import gc
import os
import sys
from typing import NoReturn


def main() -> NoReturn:
    # Imports are most of a short command's time, and collecting garbage during them finds none.
    gc.disable()
    try:
        from agentfactory.app.cli.shell import run

        code = run(sys.argv[1:])
    except KeyboardInterrupt:
        code = 130
    sys.stdout.flush()
    # Everything is closed by now; tearing the interpreter down would add a tenth to the run.
    os._exit(code)
