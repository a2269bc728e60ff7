"""Load, memory and GPUs."""

from pathlib import Path

import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentfactory.core.machines import metrics, registry
from agentfactory.core.machines.readings import Gpu, format_memory
from tests.support.rig import until
from tests.support.sandbox import eventually

MIB = 1 << 20
# What readings.sh printed on an H100 (driver 580.178.04), with PyTorch running in session abc123.
H100 = Path(__file__).with_name("h100.txt")


def test_a_real_h100():
    found = metrics.parse("gpu", H100.read_text())
    assert found.gpus == (
        Gpu(index=0, name="NVIDIA H100 80GB HBM3", use=99, memory_used=3919 * MIB, memory_total=81559 * MIB),
    )
    assert found.gpu_memory == {"abc123": 3910 * MIB}
    assert (found.cores, format_memory(found.memory_total)) == (16, "126G")


def test_figures_that_a_card_does_not_give_and_a_driver_that_complains():
    found = metrics.parse(
        "gpu",
        "gpu 0, [N/A], 13, 40960, NVIDIA A100, MIG\ngpu 1, 5, [Not Supported], [N/A], GB10\nholder abc123 7 [N/A]\n"
        "gpu NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.\n",
    )
    assert found.gpus == (
        Gpu(index=0, name="NVIDIA A100, MIG", memory_used=13 * MIB, memory_total=40960 * MIB),
        Gpu(index=1, name="GB10", use=5),
    )
    assert (found.gpu_memory, found.load, found.memory_total) == ({}, None, None)


WORDS = st.sampled_from(
    ["gpu ", "load ", "memory ", "cores ", "holder abc123 ", "0, ", "7", "1.5", " ", "\n", "²", "\x1b"]
)


@given(st.lists(WORDS | st.text(max_size=3), max_size=30).map("".join))
def test_noise_before_it_never_breaks_or_hides_a_card(noise):
    found = metrics.parse("gpu", f"{noise}\ngpu 3, 50, 1, 2, card\n")
    assert found.gpus[-1] == Gpu(index=3, name="card", use=50, memory_used=MIB, memory_total=2 * MIB)
    assert not any("\x1b" in gpu.name for gpu in found.gpus)


@pytest.mark.skipif(not Path("/proc/self").exists(), reason="NVIDIA's driver is for Linux")
def test_host_list_gives_each_session_its_gpu_memory(sandbox, add_remote):
    gpu, _ = add_remote("gpu"), add_remote("plain")
    gpu.install(
        "nvidia-smi",
        "case $1 in --query-gpu=*) echo '0, 99, 3919, 81559, H100'; echo '1, 0, 0, 81559, H100';;"
        f" *) cat {sandbox.work}/apps; echo '1, 500';; esac",
    )
    # The second has wiped its environment, as servers that set their process title do.
    session = sandbox.open(
        'echo "$$, 100" >a; env -i sleep 99 & echo "$!, 20" >>a; mv a apps; wait',
        "--host",
        "gpu",
        "-C",
        sandbox.work,
    )
    eventually((sandbox.work / "apps").exists)
    first, second = sandbox.json("host", "list")
    assert (first["gpu_memory"], [each["use"] for each in first["gpus"]]) == ({session: 120 * MIB}, [99, 0])
    assert second["reachable"] and second["gpus"] == [] and 0 < second["memory_used"] < second["memory_total"]
    assert "99%      3.8/80G     0: H100" in sandbox.af("host", "list").stdout
    sandbox.af("host", "rm", "gpu")
    assert "GPU" not in sandbox.af("host", "list").stdout


async def test_the_round_trip_is_measured_and_a_lost_host_has_no_figures(box, relay):
    await box.host_sessions.host.connect()
    relay.round_trip = 0.1
    assert (await metrics.readings(box.engine))[0].round_trip >= 0.1
    relay.cut(refuse=True)
    [lost] = await metrics.readings(box.engine)
    assert lost.problem.startswith("cannot reach box") and (lost.round_trip, lost.load) == (None, None)


async def test_the_watch_follows_hosts_as_they_come_and_go(remote, box):
    told = [{}]
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(metrics.watch_readings, box.engine, told.append)
        await until(lambda: told[-1].keys() == {"local", "box"})
        await registry.add_host(box.engine, "again", "box", ssh_config=str(remote.ssh_config))
        await registry.remove_host(box.engine, "box")
        await until(lambda: told[-1].keys() == {"local", "again"})
        tasks.cancel_scope.cancel()
    assert told[-1]["again"].round_trip and told[-1]["local"].cores
