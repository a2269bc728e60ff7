from agentfactory.app.cli.command import Call, command
from agentfactory.core.config.loader import load_settings
from agentfactory.core.config.settings import Settings
from agentfactory.core.daemon_client import control


def _settings(call: Call) -> Settings:
    """Both commands have to work with a config that others refuse."""
    return load_settings(socket=call.args.socket, data_dir=call.args.data_dir, skip_bad=True)[0]


@command(
    "background status",
    "Say what af's background process is doing",
    examples=["af background status"],
    needs_engine=False,
)
async def status(call: Call) -> None:
    """It holds the logins to hosts, delivers detached turns and raises alerts. It starts when it is needed, and
    exits ten minutes after."""
    call.print(await control.describe(_settings(call)))


@command(
    "background stop",
    "End af's background process, and its logins",
    examples=["af background stop"],
    needs_engine=False,
)
async def stop(call: Call) -> None:
    """Agents go on, and nothing is lost. The next af that needs it starts another, and logs in again."""
    call.print("Stopped." if await control.stop(_settings(call)) else "It was not running.")
