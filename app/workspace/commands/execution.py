"""Running a command from the bar, with limits on its time and its output."""

import anyio

from agentfactory.app.cli.command import Call
from agentfactory.app.workspace.commands.command_line import Invocation
from agentfactory.app.workspace.errors import describe_error
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.model.errors import AfError, sole_error

TIME_LIMIT = 30
OUTPUT_LIMIT = 1 << 20


class Output:
    """What a command has written so far."""

    def __init__(self) -> None:
        self.data = bytearray()
        self.problems: list[str] = []
        self.code = 0
        self.was_secret = False

    def write(self, data: bytes) -> None:
        self.data += data[: OUTPUT_LIMIT + 1 - len(self.data)]
        if len(self.data) > OUTPUT_LIMIT:
            raise AfError("stopped at 1 MB of output; run it in a shell for the rest")

    def fail(self, error: BaseException) -> None:
        self.problems.append(describe_error(error))
        self.code = getattr(error, "exit_code", 1)

    @property
    def text(self) -> str:
        return self.data[:OUTPUT_LIMIT].decode(errors="replace")


async def run(engine: Engine, invocation: Invocation, output: Output, width: int) -> None:
    call = Call(invocation.args, output.write, output.problems.append, width=width)
    call.engine = engine
    try:
        with anyio.move_on_after(TIME_LIMIT) as limit:
            output.code = await invocation.command.run(call) or 0
        output.was_secret = call.was_secret
        if limit.cancelled_caught:
            raise AfError(f"stopped after {TIME_LIMIT} s; run it in a shell to wait longer")
    except Exception as raised:
        output.fail(sole_error(raised))
