"""A session's ssh-agent, as logins come and go. Every agent here is empty, and made here."""

import os
import shutil
import signal
import subprocess

import pytest

from tests.support.sandbox import eventually

pytestmark = pytest.mark.skipif(not shutil.which("ssh-agent"), reason="needs ssh-agent")
TELLS = 'echo "$SSH_AUTH_SOCK" >{0}.new; mv {0}.new {0}; echo listening; exec cat'


@pytest.fixture
def log_in(sandbox):
    started = []

    def log_in(name):
        path = sandbox.root / name
        started.append(agent := subprocess.Popen(["ssh-agent", "-D", "-a", path], stdout=subprocess.DEVNULL))
        eventually(path.exists)
        agent.path, agent.env = str(path), {"SSH_AUTH_SOCK": str(path)}
        return agent

    yield log_in
    for agent in started:
        agent.kill()
        agent.wait()


def open_with(sandbox, name, *flags, env=None):
    """Returns a function that says which socket the session reaches now."""
    sandbox.open(TELLS.format(name), "--name", name, "-C", sandbox.work, *flags, env=env)
    eventually((told := sandbox.work / name).exists)
    return lambda: (path := told.read_text().strip()) and os.path.realpath(path)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL], ids=["socket removed", "socket left"])
def test_any_command_replaces_an_agent_that_has_gone_and_no_other(sandbox, log_in, ending):
    old, other, new, dead = map(log_in, ("old", "other", "new", "dead"))
    usual = open_with(sandbox, "usual", env=old.env)
    pinned = open_with(sandbox, "pinned", "-e", f"SSH_AUTH_SOCK={old.path}", env=other.env)
    apart = open_with(sandbox, "apart", env=other.env)
    without = open_with(sandbox, "without")
    for agent in (old, dead):
        agent.send_signal(ending)
        agent.wait()
    for env in (dead.env, {}, new.env | {"AF_SESSION_ID": "abcdef"}):
        sandbox.af("status", env=env)
        assert (usual(), apart()) == (old.path, other.path)
    sandbox.af("status", env=new.env)
    assert (usual(), pinned(), apart(), without()) == (new.path, old.path, other.path, "")


def test_attaching_replaces_an_agent_that_is_silent_or_ends_meanwhile(sandbox, log_in):
    silent, ending, new = map(log_in, ("silent", "ending", "new"))
    first, second = open_with(sandbox, "first", env=silent.env), open_with(sandbox, "second", env=ending.env)
    silent.send_signal(signal.SIGSTOP)
    sandbox.terminal(f"SSH_AUTH_SOCK={new.path} af attach second").shows("listening")
    eventually(lambda: first() == new.path)
    assert second() == ending.path
    ending.terminate()
    eventually(lambda: second() == new.path)


def test_a_link_of_the_users_own_is_passed_on_as_it_is(sandbox, log_in):
    (link := sandbox.root / "link").symlink_to(log_in("agent").path)
    open_with(sandbox, "own", env={"SSH_AUTH_SOCK": str(link)})
    assert (sandbox.work / "own").read_text() == f"{link}\n"


def test_a_remote_session_gets_the_agent_of_a_new_login_there(sandbox, log_in, add_remote):
    profile = add_remote("box", terminals=True).home / ".profile"
    old, new, mine = map(log_in, ("old", "new", "mine"))
    profile.write_text(f"export SSH_AUTH_SOCK={old.path}\n")
    reached = open_with(sandbox, "far", "--host", "box", env=mine.env)
    assert reached() == old.path
    old.terminate()
    profile.write_text(f"export SSH_AUTH_SOCK={new.path}\n")
    sandbox.terminal(f"SSH_AUTH_SOCK={mine.path} af attach far").shows("listening")
    eventually(lambda: reached() == new.path)
