"""Logs and screens."""

import gzip
from pathlib import Path

import anyio
import pytest

from agentfactory.core.fleet.finder import find
from agentfactory.core.input import delivery
from agentfactory.core.logs import log_text, parts, screens
from agentfactory.core.model.errors import AfError
from agentfactory.core.terminal import panes
from tests.support.rig import until

LINES = 1_200_000  # a little over one part
FLOOD = f"seq -f %08.0f {LINES}"


async def test_the_log_is_readable_and_the_raw_log_is_not_touched(rig):
    session = await rig.open(r"printf '\033[31mred\033[0m\n10%%\r55%%\r100%%\n\033]0;title\007last'")
    await rig.becomes(session, "exited")
    assert await log_text.logs(rig.engine, session.id) == "red\n100%\nlast\n"
    assert await log_text.logs(rig.engine, session.id, lines=2) == "100%\nlast\n"
    raw = b"".join([block async for block in log_text.stream_logs(rig.engine, session.id, raw=True)])
    assert raw == Path(session.log_path).read_bytes()
    assert raw.startswith(b"\x1b[31mred")


async def test_older_output_is_compressed_and_a_follower_misses_none(rig):
    session = await rig.open(f"echo ready; read go; {FLOOD}")
    followed = []

    async def follow():
        async for block in log_text.stream_logs(rig.engine, session.id, follow=True):
            followed.append(block)

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(follow)
        await until(lambda: followed and b"ready" in b"".join(followed))
        await delivery.send(rig.engine, session.id, "go")

    expected = "ready\ngo\n" + "".join(f"{number:08}\n" for number in range(1, LINES + 1))
    folder = Path(session.log_path).parent
    await until(lambda: not (folder / f"{session.id}.1.log").exists())
    assert (folder / f"{session.id}.1.log.gz").exists()
    assert (b"".join(followed).decode() == expected) is True
    assert (await log_text.logs(rig.engine, session.id, lines=0) == expected) is True
    assert await log_text.logs(rig.engine, session.id, lines=2) == expected[-18:]


async def test_many_parts_come_in_order_and_a_damaged_one_is_named(rig):
    session = await rig.open("echo newest")
    await rig.becomes(session, "exited")
    parts = [Path(session.log_path).with_name(f"{session.id}.{number}.log.gz") for number in range(1, 8)]
    (rig.data / f"sessions/{session.id}/parts").write_text("7\n")
    for part in parts:
        part.write_bytes(gzip.compress(f"{part.name}\r\n".encode()))
    assert (await log_text.logs(rig.engine, session.id, lines=0)).split() == [
        *(each.name for each in parts),
        "newest",
    ]
    parts[3].write_bytes(b"not gzip")
    with pytest.raises(AfError, match=f"{parts[3].name} is damaged"):
        await log_text.logs(rig.engine, session.id, lines=0)
    parts[3].unlink()
    assert len((await log_text.logs(rig.engine, session.id, lines=0)).split()) == 7


async def test_a_full_screen_agents_redraws_are_not_repeated(rig):
    prompts = [f"prompt number {number}" for number in range(16)]
    session = await rig.standin(*prompts)
    await rig.shows(session, "Echo: prompt number 15")
    log = await log_text.logs(rig.engine, session.id)
    assert [line[8:] for line in log.splitlines() if line.startswith("● Echo: ")] == prompts
    assert log.count("Type a prompt") == 1


async def test_the_log_reads_the_same_after_the_pane_has_been_resized(rig):
    prompts = [f"prompt number {number}" for number in range(12)]
    session = await rig.standin(*prompts)
    await rig.shows(session, "Echo: prompt number 11")
    agent = await find(rig.engine, session.id)
    events = Path(agent.session_folder, "events")
    for width, height in ((60, 16), (150, 50), (70, 20)):
        await panes.fit(agent, width, height)
        await until(lambda size=f" resized {width} {height}": size in events.read_text())
    log = await log_text.logs(rig.engine, session.id)
    assert [line[8:] for line in log.splitlines() if line.startswith("● Echo: ")] == prompts
    assert log.count("Type a prompt") == 1


async def test_a_query_about_images_is_no_title(rig):
    session = await rig.open(r"printf '\033_Gi=31,a=q;AAAA\033\\ready'; cat")
    await rig.shows(session, "ready")
    assert (await rig.now(session)).doing == ""


async def test_peek_shows_the_screen_as_rendered(rig):
    session = await rig.open(r"printf 'one\ntwo\nthree\033[2A\033[1Gfirst\033[2B\n'; cat")
    assert await rig.shows(session, "first") == "first\ntwo\nthree"
    assert await screens.peek(rig.engine, session.id, lines=1) == "three"


async def test_a_finished_full_screen_is_kept_whole(rig):
    session = await rig.open("seq 39; printf 40")
    await rig.becomes(session, "exited")
    assert (await screens.peek(rig.engine, session.id)).split() == [str(number) for number in range(1, 41)]


async def test_a_follower_keeps_its_place_while_the_newest_part_is_missing(rig):
    session = await rig.open("echo one; cat")
    await until(lambda: log_text.logs(rig.engine, session.id))
    Path(session.log_path).unlink()
    chunk = await parts.read_chunk(await find(rig.engine, session.id), 1, 5, False)
    assert (chunk.data, chunk.end, chunk.closed) == (b"", 5, False)
