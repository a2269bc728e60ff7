"""What hosts post to `notify.url`."""

import html
import json
import re
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentfactory.core.config.loader import load_settings
from agentfactory.core.config.settings import Notify
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.notify_url import format_of
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.input import answers, delivery
from agentfactory.core.monitor import triage
from agentfactory.core.sessions import termination
from agentfactory.core.shell.scripts import assign, load
from agentfactory.core.turns import delegation
from tests.support.listener import SECRET, Listener, Post
from tests.support.rig import Rig, until
from tests.support.sandbox import eventually

pytestmark = pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")


@pytest.fixture
def listener():
    with Listener() as made:
        yield made


async def test_each_event_that_nobody_has_looked_at_is_posted_once(sandbox, remote, listener):
    sandbox.configure(notify={"url": listener.url, "after": "3s"})
    async with Engine(load_settings()[0]) as engine:
        rig = Rig(sandbox, engine, "box", remote)

        async def prompted(name, prompt):
            agent = await rig.standin(name=name)
            await delivery.send(engine, agent.id, prompt)
            return await rig.becomes(agent, "awaiting-input")

        async def answered():
            agent = await prompted("answered", "RUN x")
            await answers.answer(engine, agent.id, "yes")
            await rig.becomes(agent, "awaiting-input", "turn-ended")
            await triage.mark_seen(engine, agent.id)

        async def collected():
            await delegation.ask(engine, (await rig.standin()).id, "SAY secret")

        async def closed():
            await termination.close(engine, (await rig.standin()).id)

        async def killed():
            await termination.kill(engine, (await rig.open("sleep 60")).id)

        await gather(lambda quiet: quiet(), [answered, collected, closed, killed])
        await rig.open("exit 3", name="job", host="local")
        await rig.open('af signal "$AF_SESSION_ID" done; sleep 60', name="signals")
        await gather(
            lambda each: prompted(*each), [("asks", "RUN x"), ("replies", "SAY secret"), ("fails", "ERR")]
        )
        await until(lambda: len(listener.posts) >= 5)
        # A new watcher finds the same events, and another session's post shows that it has had the time.
        await engine.on_host("box").notify_url.give()
        await rig.open("true", name="last")
        await rig.open("sleep 60", name="lost", host="local")
        sandbox.tmux("kill-server")
        await until(lambda: {"box:last has finished", "lost has vanished"} <= set(listener.bodies))
    assert sorted(listener.bodies) == [
        "box:asks is waiting at a dialog",
        "box:fails has hit an error",
        "box:last has finished",
        "box:replies has replied",
        "box:signals is done",
        "job has failed with code 3",
        "lost has vanished",
    ]
    assert (
        Post(f"/{SECRET}", "job", "text/plain; charset=utf-8", "job has failed with code 3") in listener.posts
    )


def test_the_url_reaches_running_sessions_shows_nowhere_and_leaves(sandbox, remote, listener):
    def holders():
        files = (each for root in (sandbox.data, remote.data) for each in root.rglob("*") if each.is_file())
        return [each for each in files if SECRET.encode() in each.read_bytes()]

    sandbox.open(
        "until [ -e go ]; do sleep 0.05; done; echo '<!channel> é'",
        "--host",
        "box",
        "--name",
        "job",
        "-C",
        sandbox.work,
    )
    sandbox.configure(notify={"url": listener.url, "after": "0s", "format": "slack", "screen": True})
    said = sandbox.af("status", "--json").stdout
    listener.answers.clear()
    (sandbox.work / "go").touch()
    [post] = eventually(lambda: listener.posts)
    assert json.loads(post.body)["text"] == "box:job has finished\n&lt;!channel&gt; é"
    arguments = subprocess.check_output(["ps", "-axww", "-o", "args="], text=True)
    listener.answers.set()
    assert "curl -s" in arguments and SECRET not in arguments + said
    assert [(each.name, each.stat().st_mode & 0o777) for each in holders()] == [("notify", 0o600)] * 2

    sandbox.af("host", "rm", "box")
    assert len(holders()) == 1
    sandbox.configure(notify={"url": ""})
    sandbox.af("status")
    assert holders() == []


def test_notify_test_says_what_each_host_met(sandbox, remote, listener):
    assert "notify.url is not set" in sandbox.af("notify", "test", code=4).stderr
    sandbox.configure(notify={"url": listener.url})
    assert sandbox.json("notify", "test") == [
        {"host": each, "posted": True, "problem": ""} for each in ("local", "box")
    ]
    assert sorted(listener.bodies) == ["A test from af on box", "A test from af on this machine"]
    listener.status = 404
    remote.install("curl", "exit 127")
    said = sandbox.af("notify", "test", code=1).stdout
    assert "status 404" in said and "curl is missing" in said and SECRET not in said


@pytest.mark.parametrize(
    "line", ["url: ftp://x/{}", "url:https://x/{}: 1", "after: https://x/{}", "url: 'https://x/{} y'"]
)
def test_a_slip_in_the_config_does_not_show_the_url(sandbox, line):
    sandbox.config.write_text(f"notify:\n  {line.format(SECRET)}\n")
    done = sandbox.af("status", code=None)
    assert "notify." in done.stderr and SECRET not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("url", "format"),
    [
        ("https://hooks.slack.com/services/T/B/x", "slack"),
        ("https://discord.com/api/webhooks/1/x", "discord"),
        ("https://ntfy.example/hooks.slack.com/", "text"),
    ],
)
def test_the_address_chooses_the_format(url, format):
    assert format_of(Notify(url=url)) == format


@pytest.mark.parametrize(
    "shell", [["sh"], *([["busybox", "sh"]] if shutil.which("busybox") else [])], ids=lambda words: words[0]
)
def test_any_text_stays_text(listener, shell):
    @settings(max_examples=12)
    @given(st.text("@<>&\\\"'%*`n é世\n", max_size=30), st.sampled_from(["text", "slack", "discord"]))
    def check(middle, format):
        text = f"@everyone {middle}."
        script = load("alerts/post").compose(dict.fromkeys(("data", "socket", "tmux", "id"), ""))
        script += assign(url=listener.url, format=format, text=text) + 'post name "$text"; wait'
        subprocess.run(shell, input=script.encode(), capture_output=True, check=True)
        body = listener.posts.pop().body
        if format == "slack":
            assert json.loads(body)["text"] == html.escape(text, quote=False)
        elif format == "discord":
            assert json.loads(body)["allowed_mentions"] == {"parse": []}
            assert json.loads(body)["content"] == re.sub(r"[\\*`<>]", r"\\\g<0>", text)
        else:
            assert body == text

    check()
