"""Attaching to a session from a real terminal."""

import os
import signal

import pytest

from agentfactory.core.fleet.tasks import gather
from tests.support.sandbox import eventually


@pytest.fixture
def remote(add_remote):
    return add_remote("box", terminals=True)


def test_attach_relays_keys_and_sizes_and_gives_the_terminal_back(sandbox, remote):
    session = sandbox.open("echo ready; exec cat -v", "--host", "box")
    terminal = sandbox.terminal(f"TERM=not-known-there af attach {session}; stty -a", size=(111, 33))
    terminal.shows("ready")

    def size():
        return sandbox.tmux("display", "-p", "#{pane_width}x#{pane_height}", socket=remote.socket).strip()

    eventually(lambda: size() == "111x33")
    terminal.resize(150, 44)
    eventually(lambda: size() == "150x44")
    terminal.press("a", "Up", "Enter")
    terminal.shows("a^[[A\na^[[A")
    terminal.press("C-b", "d")
    assert " icanon " in terminal.shows("[ended 0]")
    assert remote.authentications == 1  # for both the open and the attach


def test_a_link_lost_while_attached_leaves_a_usable_terminal(sandbox, relay):
    session = sandbox.open("echo ready; exec cat", "--host", "box")
    terminal = sandbox.terminal(f"af attach {session}")
    terminal.shows("ready")
    relay.cut()
    assert "af: cannot reach box: the connection was lost" in terminal.shows("[ended 4]")
    assert terminal.tmux("display", "-p", "#{alternate_on}#{mouse_any_flag}#{cursor_flag}") == "001\n"
    assert sandbox.json("status", session)["ended_at"] is None


def test_ending_af_ends_its_client_and_leaves_the_session(sandbox):
    session = sandbox.open("echo ready; exec cat")
    terminal = sandbox.terminal(f"sh -c 'echo $$ >pid; exec af attach {session}'; stty -a")
    terminal.shows("ready")
    os.kill(int((sandbox.work / "pid").read_text()), signal.SIGTERM)
    assert " icanon " in terminal.shows("[ended 0]")
    assert sandbox.tmux("list-clients") == "" and sandbox.json("status", session)["ended_at"] is None


async def test_a_workspace_with_ten_agents_authenticates_once(sandbox, box):
    await gather(lambda _: box.open("echo ready; exec cat"), range(10))
    before = box.remote.authentications
    terminal = sandbox.terminal("af", size=(120, 40))
    terminal.shows("ready")
    terminal.press("a")
    eventually(lambda: box.tmux("list-clients", "-F", "#{session_name}").startswith("af-"))
    terminal.press("attached", "Enter")
    terminal.shows("attached\nattached")
    terminal.press("C-b", "d")
    eventually(lambda: "attached" in (screen := terminal.screen()) and "box:" in screen)
    terminal.press("q")
    terminal.shows("[ended 0]")
    assert box.remote.authentications == before + 1
