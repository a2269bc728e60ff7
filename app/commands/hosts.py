import anyio

from agentfactory.app.cli import render
from agentfactory.app.cli.command import JSON, Arg, Call, command
from agentfactory.core.fleet import runner
from agentfactory.core.machines import metrics, registry, tunnels
from agentfactory.core.machines.readings import Gpu, Readings, format_memory
from agentfactory.core.model.errors import AfError

NAME = Arg("name", "the host's name in af", completes="host")


@command(
    "host add",
    "Add a machine that you reach by SSH",
    NAME._replace(completes=None),
    Arg("destination", "an SSH alias or [USER@]HOST[:PORT] (default: the name)", times="?"),
    Arg("--ssh-config", "read this in place of ~/.ssh/config", "FILE", completes="file"),
    Arg("--tmux", "tmux's path there", "PATH"),
    Arg("--remote-socket", "the tmux socket there (default: af)", "NAME"),
    Arg("--remote-data-dir", "the data folder there", "DIR"),
    examples=["af host add gpu", "af host add gpu me@203.0.113.7:2222"],
)
async def add(call: Call) -> None:
    """The host needs sshd and tmux 3.2 or newer. In a terminal, af connects at once so that you can confirm its key."""
    args = call.args
    await registry.add_host(
        call.engine,
        args.name,
        args.destination,
        ssh_config=args.ssh_config,
        socket=args.remote_socket,
        data_dir=args.remote_data_dir,
        tmux=args.tmux,
    )
    if call.engine.prompter:
        try:
            await runner.tmux_version(call.engine.on_host(args.name).host)
        except AfError as error:
            call.warn(f"warning: {error}")
    call.print(f"Added {args.name}. Start an agent there with af --host {args.name} claude.")


def _card(gpu: Gpu) -> render.Row:
    return {
        "GPU USE": "" if gpu.use is None else f"{gpu.use}%",
        "GPU MEMORY": format_memory(gpu.memory_used, gpu.memory_total),
        "GPU": f"{gpu.index}: {gpu.name}",
    }


def _rows(host: Readings) -> list[render.Row]:
    """A row for each GPU."""
    machine: render.Row = {
        "NAME": (host.host, "bold"),
        "SSH": host.destination,
        "ROUND TRIP": host.trip or ("unreachable", "red"),
        "LOAD": "" if host.load is None else f"{host.load:.1f}/{host.cores or '?'}",
        "MEMORY": format_memory(host.memory_used, host.memory_total),
    }
    first, *others = [_card(gpu) for gpu in host.gpus] or [{}]
    return [{**machine, **first}, *({"NAME": (host.host, "dim"), **card} for card in others)]


@command("host list", "Show each host's round trip, load, memory and GPUs", JSON, examples=["af host list"])
async def list_(call: Call) -> None:
    """LOAD is the last minute's load average over the number of cores."""
    found = await metrics.readings(call.engine)
    for host in found:
        if host.problem:
            call.warn(f"warning: {host.problem}")
    if call.args.json:
        call.json([host.to_json() for host in found])
    elif found:
        render.table(call, [row for host in found for row in _rows(host)])
    else:
        call.print("No hosts. Add one with af host add NAME [DESTINATION].")


@command("host rm", "Take a host out of the fleet", NAME, examples=["af host rm gpu"], destructive=True)
async def remove(call: Call) -> None:
    """Its sessions go on running, and are listed again if you add it back."""
    running = await registry.remove_host(call.engine, call.args.name)
    left = f" {running} session{' goes' if running == 1 else 's go'} on running there." if running else ""
    call.print(f"Removed {call.args.name}.{left}")


@command(
    "forward",
    "Bring a host's port to this machine",
    NAME._replace(spelling="host"),
    Arg("port", "PORT or LOCAL_PORT:PORT; a LOCAL_PORT of 0 is any free one", parse=tunnels.parse_ports),
    examples=["af forward gpu 6006", "af forward gpu 9000:8888"],
    unfit_for_bar=lambda _: "run it in a shell; a service's ports are forwarded already",
)
async def forward(call: Call) -> None:
    """It listens on loopback only, until Ctrl+C, and outlasts a lost link."""
    local_port, port = call.args.port
    async with tunnels.forward(call.engine, call.args.host, port, local_port, failed=call.warn) as made:
        call.print(f"{made.address} leads to port {port} on {made.host}. Ctrl+C stops it.")
        await anyio.sleep_forever()
