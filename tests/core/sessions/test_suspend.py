"""Ctrl+Z, in a session that has no shell to run `fg` in."""

import os
import shlex
import signal
import subprocess
import sys

from agentfactory.core.input import delivery, keys
from agentfactory.core.sessions import termination
from tests.support.rig import until

# It suspends itself as the real agents do, and has a child that the user may stop.
_AGENT = """
import os, signal, subprocess, tty
signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGCONT})
tty.setraw(0)
with open("child", "w") as file:
    print(subprocess.Popen(["sleep", "100"]).pid, file=file)
os.write(1, b"listening")
rounds = 0
while os.read(0, 1) == b"\\x1a":
    os.kill(0, signal.SIGTSTP)
    signal.sigwait({signal.SIGCONT})
    rounds += 1
    os.write(1, b" back %d" % rounds)
raise SystemExit(7)
"""


def processes(*selection):
    return subprocess.run(
        ["ps", "-o", "stat=", *map(str, selection)], capture_output=True, text=True
    ).stdout.split()


async def test_an_agent_that_suspends_itself_goes_on_and_what_the_user_stopped_does_not(rig):
    session = await rig.open(shlex.join([sys.executable, "-IS", "-c", _AGENT]))
    await rig.shows(session, "listening")
    os.kill(child := int((rig.work / "child").read_text()), signal.SIGSTOP)
    await until(lambda: processes("-p", child)[0][0] == "T")
    for number in (1, 2, 3):
        rig.tmux("send-keys", "-t", f"=af-{session.id}:", "C-z")
        await rig.shows(session, f"back {number}")
    assert processes("-p", child)[0][0] == "T"
    os.kill(child, signal.SIGKILL)

    group = (await rig.now(session)).pgid
    rig.tmux("send-keys", "-t", f"=af-{session.id}:", "q")
    assert (await rig.becomes(session, "exited")).exit_code == 7
    await until(lambda: all(state[0] == "Z" for state in processes("-g", group)))


async def test_a_shell_keeps_its_job_control(rig):
    session = await rig.open("PS1='ready> ' sh -i")
    await rig.shows(session, "ready>")
    await delivery.send(rig.engine, session.id, "sh -c 'echo $$ >job; echo run$0; exec sleep 100' ning")
    await rig.shows(session, "running")
    await keys.key(rig.engine, session.id, "C-z")
    await rig.shows(session, "Stopped")
    await delivery.send(rig.engine, session.id, "echo still$((1 + 1))")
    await rig.shows(session, "still2")
    assert processes("-p", (rig.work / "job").read_text().strip())[0][0] == "T"
    assert (await termination.kill(rig.engine, session.id)).left_running == ()
