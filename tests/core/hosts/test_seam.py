"""The `Host` interface, which must mean the same on every host."""

import os
import shutil
import time

import anyio
import pytest

from agentfactory.core.config.loader import load_settings
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.hosts.base import Probe
from agentfactory.core.hosts.ssh import link
from tests.support.rig import Rig, until

LONG = 60  # a wait that must not run out


@pytest.fixture(params=["local", "/bin/sh", "bash --posix", "busybox sh", "openssh"])
async def rig(request, sandbox, add_remote, monkeypatch):
    """Over SSH, once for each program that a host's `sh` is likely to be, and once through the `ssh` program."""
    remote = None
    if request.param == "openssh":
        remote = add_remote("box", client="openssh")
    elif request.param != "local":
        if not shutil.which(request.param.split()[0]):
            pytest.skip(f"needs {request.param}")
        remote = add_remote("box")
        monkeypatch.setattr(link, "SH", request.param)
    async with Engine(load_settings()[0]) as engine:
        yield Rig(sandbox, engine, "box" if remote else "local", remote)


@pytest.fixture
async def host(rig):
    await rig.host_sessions.host.connect()
    return rig.host_sessions.host


async def test_a_script_gives_its_bytes_errors_and_code(host, rig):
    (rig.work / "bytes").write_bytes(data := bytes(range(256)) * 4000 + b"\n\n")
    for run in (host.run, host.query):
        outcome = await run(f'cat {rig.work}/bytes; cat; echo "it\'s é $PWD" >&2; exit 7')
        assert (outcome.code, outcome.stdout, outcome.stderr.strip()) == (7, data, "it's é /")


async def test_a_script_that_does_not_parse_harms_no_other(host):
    assert (await host.run("echo '")).code
    assert (await host.run("echo next")).stdout == b"next\n"


@pytest.mark.parametrize("size", [33, 300_001])
async def test_files_are_read_from_an_offset(host, rig, size):
    path = rig.work / "it's a $file é"
    path.write_bytes(data := os.urandom(size))
    missing = str(rig.work / "missing")
    for offset, cap, expected in (
        (0, None, data),
        (size // 3, None, data[size // 3 :]),
        (0, 5, data[-5:]),
        (0, 0, b""),
        (size + 1, None, data),
    ):
        chunks = (await host.read([Probe(missing, 0), Probe(str(path), offset, cap)])).chunks
        assert {name: chunk[:2] for name, chunk in chunks.items()} == {str(path): (size, expected)}
        assert chunks[str(path)].modified == pytest.approx(path.stat().st_mtime, abs=1)
    assert (await host.read([Probe(str(path), size), Probe(missing, 9)])).chunks == {missing: (0, b"", 0)}


async def test_tmux_commands_run_once_and_only_for_what_changed(host, rig):
    await rig.open("cat")
    for name in "ab":
        (rig.work / name).write_text("x")
    probes = [
        Probe(str(rig.work / name), 0, tmux=f"display -p {said}\n") for name, said in ("a1", "b1", "c2")
    ]
    assert (await host.read(probes, "display -p 0\n")).tmux.stdout == b"0\n1\n"
    assert (await host.read(probes[2:])).tmux is None


async def await_chunks(host, probes, **options):
    with anyio.fail_after(30):
        while not (chunks := (await host.read(probes, wait=LONG, **options)).chunks):
            pass
    return chunks


@pytest.mark.parametrize("urgent", [True, False])
@pytest.mark.parametrize("exists", [True, False])
async def test_a_wait_ends_when_a_file_grows(host, rig, urgent, exists):
    path = rig.work / "file"
    if exists:
        path.touch()

    async def write():
        await host.read([], wait=0.15)
        path.write_text("news")

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(write)
        chunks = await await_chunks(
            host, [Probe(str(path), 0, urgent=urgent)], poll_every=LONG if urgent else 0.05
        )
    assert chunks[str(path)].data == b"news"


async def test_cancelled_waits_use_nothing_up(host, rig):
    for number in range(40):
        with anyio.move_on_after(number % 4 / 200) as scope:
            await host.read([Probe(str(rig.work / "quiet"), 0, urgent=True)], wait=LONG)
        assert scope.cancel_called
    assert (await host.run("echo free")).stdout == b"free\n"


async def test_a_cancelled_script_still_runs_whole(host, rig):
    async with anyio.create_task_group() as tasks:
        script = f"cd {rig.work}; touch begun; until [ -e go ]; do sleep 0.02; done; seq 50000; touch ended"
        tasks.start_soon(host.run, script)
        await until((rig.work / "begun").exists)
        tasks.cancel_scope.cancel()
    (rig.work / "go").touch()
    await until((rig.work / "ended").exists)


async def test_thirty_waits_and_thirty_scripts_at_once(host, rig):
    async def pair(number):
        path = str(rig.work / str(number))
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(host.run, f"printf {number} >>{path}")
            return (await await_chunks(host, [Probe(path, 0, urgent=True)]))[path].data

    assert await gather(pair, range(30), limit=30) == [b"%d" % number for number in range(30)]


async def test_a_feed_arrives_in_order(host, rig):
    async with host.feed(f"# it's \\n two lines! é\ncat >{rig.work}/fed") as stream:
        for number in range(300):
            await stream.send(b"%d\0\n" % number)
    assert (rig.work / "fed").read_bytes() == b"".join(b"%d\0\n" % number for number in range(300))


@pytest.mark.skipif(not shutil.which("busybox"), reason="needs BusyBox")
async def test_a_host_with_only_busybox(remote, rig_on):
    for name in (
        "stat",
        "tail",
        "dd",
        "sleep",
        "date",
        "tee",
        "sed",
        "find",
        "wc",
        "cat",
        "awk",
        "grep",
        "tr",
    ):
        (remote.bin / name).symlink_to(shutil.which("busybox"))
    rig = await rig_on(remote)
    session = await rig.open("read -r line; echo got $line; exec cat")
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(await_chunks, rig.host_sessions.host, [Probe(session.log_path, 0, urgent=True)])
        rig.tmux("send-keys", "-t", f"af-{session.id}", "this", "Enter")
    await rig.shows(session, "got this")
    assert (await rig.now(session)).started_at == pytest.approx(time.time(), abs=60)
